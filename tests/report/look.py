"""Opens reports in Chromium, as files and with no network, and prints what a reader would meet, as JSON.

/usr/bin/python3 tests/report/look.py report.html --screenshots FOLDER
"""

import argparse
import json
import shutil
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

DESKTOP, PHONE = 1200, 360
READ_PAGE = Path(__file__).with_name("read_page.js").read_text()


def start_browser() -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    # Chromium's sandbox does not start as root, as in CI.
    for flag in ("headless=new", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", "hide-scrollbars"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def emulate(browser: webdriver.Chrome, scheme: str, width: int, height: int = 900) -> None:
    media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", media)
    screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)


def save_screenshot(browser: webdriver.Chrome, path: Path, scheme: str, width: int) -> None:
    # Capturing beyond the window would resize the page, which clears its charts for a frame.
    emulate(browser, scheme, width, browser.execute_script("return document.documentElement.scrollHeight"))
    browser.refresh()
    browser.save_screenshot(str(path))


def look(browser: webdriver.Chrome, file: Path, screenshots: Path | None) -> dict[str, Any]:
    seen = {}
    for view, scheme, width in (
        ("light", "light", DESKTOP),
        ("phone", "dark", PHONE),
        ("dark", "dark", DESKTOP),
    ):
        if view == "dark" and not screenshots:
            continue
        emulate(browser, scheme, width)
        browser.get(file.resolve().as_uri())
        if screenshots:
            save_screenshot(browser, screenshots / f"{file.stem}-{view}.png", scheme, width)
        seen[view] = browser.execute_async_script(READ_PAGE)
    return seen | {"console": [entry["message"] for entry in browser.get_log("browser")]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--screenshots", type=Path, help="a folder for light, dark and phone pictures")
    asked = parser.parse_args()
    with start_browser() as browser:
        print(json.dumps({file.stem: look(browser, file, asked.screenshots) for file in asked.files}))


if __name__ == "__main__":
    main()
