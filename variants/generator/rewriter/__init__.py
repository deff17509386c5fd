"""Reads CUDA source as the compiler sees it, and changes a function where it is declared.

    files, preprocessor, program     the user's text, and the tokens that the compiler gets from it
    declarators, declarations        what those tokens declare
    edits, syntax                    changes to tokens, written back into the user's text
    callees                          the functions that an experiment names
    qualifiers, forwarding, separation, kernels     one kind of change each
    paste, locals, lookup            the one change that is made to call sites
    pieces, lifting                  moving a function to a header, for `audit`
    spelling, hints, direct_calls    the patches of `tune`

These modules find places. The text that goes there is in templates/.
"""
