# Bash completion for callcost. The program itself answers, from its table of commands.
_callcost() {
  local kind
  {
    read -r kind
    mapfile -t COMPREPLY
  } < <("${1/#\~\//$HOME/}" --complete "${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
  case $kind in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
  esac
}
complete -F _callcost callcost
