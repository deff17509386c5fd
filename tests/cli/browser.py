"""Headless Chromium, which can reach no host, and reports all that a page asks for."""

import json
import os
import shutil
import unittest


def start_chromium():
    try:
        from selenium import webdriver
    except ImportError:
        webdriver = None
    if not (webdriver and shutil.which("chromium") and shutil.which("chromedriver")):
        missing = "needs: sudo apt-get install chromium chromium-driver python3-selenium"
        raise AssertionError(missing) if os.environ.get("CI") else unittest.SkipTest(missing)
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in (
        "--headless=new",
        "--no-sandbox",  # CI runs as root, which the sandbox refuses
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--window-size=1400,1000",
    ):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    options.ignore_local_proxy_environment_variables()
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    return Browser(webdriver.Chrome(service=service, options=options))


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path, scheme="light", width=1400, media="screen"):
        self.driver.get("about:blank")
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.command("Emulation.setEmulatedMedia", media=media, features=features)
        self.command(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=1000,
            deviceScaleFactor=1,
            mobile=False,
        )
        self.console()
        self.requests()
        self.driver.get(path.as_uri())

    def command(self, name, **parameters):
        return self.driver.execute_cdp_cmd(name, parameters)

    def evaluate(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        script = "[...document.querySelectorAll(arguments[0])].map(each => each.textContent)"
        return self.evaluate(script, selector)

    def console(self):
        """Its messages since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def requests(self):
        """The addresses that were asked for since the last call, granted or not."""
        events = (json.loads(e["message"])["message"] for e in self.driver.get_log("performance"))
        sent = (event for event in events if event["method"] == "Network.requestWillBeSent")
        return [event["params"]["request"]["url"] for event in sent]
