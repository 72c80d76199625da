"""Headless Chromium, driven with the events that a real mouse, touch screen and keyboard give."""
import pathlib
import time

from support.programs import IS_ROOT, cannot_run, tool

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync"] + (["--no-sandbox"] if IS_ROOT else [])


class Browser:
    def __init__(self):
        try:
            from selenium import webdriver
        except ImportError:
            cannot_run("python3-selenium is not installed")
        options = webdriver.ChromeOptions()
        options.binary_location = tool("chromium", "google-chrome")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        for flag in FLAGS:
            options.add_argument(flag)
        self.driver = webdriver.Chrome(options=options, service=webdriver.chrome.service.Service(tool("chromedriver")))
        self.actions = lambda: webdriver.ActionChains(self.driver, duration=0)

    def command(self, name, **parameters):
        return self.driver.execute_cdp_cmd(name, parameters)

    def open(self, path, width=1300, height=900, scheme="light"):
        is_phone = width < 600
        self.command(
            "Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=is_phone
        )
        self.command("Emulation.setTouchEmulationEnabled", enabled=is_phone)
        self.command("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.driver.get(pathlib.Path(path).resolve().as_uri())
        self.settle()

    def settle(self):
        self.driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def wait_for(self, condition):
        deadline = time.monotonic() + 10
        while not condition():
            assert time.monotonic() < deadline
            self.settle()

    def is_uncovered(self, target):
        """Whether a finger would reach it at its top and at its bottom."""
        return self.evaluate("""(({x, top, bottom}) => [top + 1, bottom - 1].every((y) =>
            document.elementFromPoint(x + 1, y) === arguments[0]))(arguments[0].getBoundingClientRect())""", target)

    def errors(self):
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]

    def evaluate(self, expression, *arguments):
        return self.driver.execute_script("return " + expression, *arguments)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        return self.evaluate("[...document.querySelectorAll(arguments[0])].map((each) => each.innerText)", selector)

    def text(self, selector):
        return self.texts(selector)[0]

    def tip(self):
        return self.evaluate(
            "document.getElementById('tip').hidden ? null : document.getElementById('tip').textContent"
        )

    def box(self, selector):
        """Scrolls to it first."""
        target = self.find(selector)
        self.evaluate("arguments[0].scrollIntoView({block: 'center'})", target)
        self.settle()
        return self.evaluate("arguments[0].getBoundingClientRect().toJSON()", target)

    def press_button(self, start):
        self.driver.find_element("xpath", f"//button[starts-with(normalize-space(), '{start}')]").click()
        self.settle()

    def mouse(self, kind, x, y, **more):
        self.command("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **more)

    def hover(self, x, y):
        self.mouse("Moved", x, y)
        return self.tip()

    def drag(self, x, y, distance):
        self.mouse("Pressed", x, y, button="left", clickCount=1)
        self.mouse("Moved", x + distance, y, button="left", buttons=1)
        self.mouse("Released", x + distance, y, button="left", clickCount=1)
        self.settle()

    def click(self, x, y):
        self.drag(x, y, 0)

    def wheel(self, x, y, distance):
        self.mouse("Wheel", x, y, deltaX=0, deltaY=distance)
        self.settle()

    def touch(self, *steps):
        """Each step has the (x, y) of every finger."""
        for number, fingers in enumerate(steps):
            points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(fingers)]
            self.command("Input.dispatchTouchEvent", type="touchMove" if number else "touchStart", touchPoints=points)
        self.command("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.settle()

    def type(self, keys):
        self.actions().send_keys(keys).perform()
