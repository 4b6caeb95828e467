"""Opens a report in headless Chromium, uses it, and prints what it saw as JSON.

Usage: drive_report.py REPORT.html [SCREENSHOT.png]
"""

import json
import pathlib
import shutil
import sys
import time

from playwright.sync_api import sync_playwright

# The page may not fetch its own sound, so this keeps the file that it gives to the player.
KEEP = "const make = URL.createObjectURL; URL.createObjectURL = (blob) => make((window.kept = blob));"
RMS = """async () => {
  const samples = new Int16Array(await window.kept.slice(44, 44 + 192000).arrayBuffer());
  return Math.sqrt(samples.reduce((sum, sample) => sum + sample * sample, 0) / samples.length) / 32768;
}"""

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    seen = {"errors": []}
    page.on("pageerror", lambda error: seen["errors"].append(str(error)))
    page.on("console", lambda message: message.type == "error" and seen["errors"].append(message.text))
    page.add_init_script(KEEP)
    began = time.monotonic()
    page.goto(pathlib.Path(sys.argv[1]).resolve().as_uri())
    while not page.evaluate("player.duration > 0") and time.monotonic() < began + 30:
        page.wait_for_timeout(20)
    seen["open_seconds"] = time.monotonic() - began
    if len(sys.argv) > 2:
        page.screenshot(path=sys.argv[2], full_page=True)

    def sounds():
        return page.eval_on_selector_all("#unheard tr", "rows => rows.map(row => row.cells[0].firstChild.data)")

    seen.update(title=page.title(), images=page.locator("img").count(), rows=sounds())
    seen.update(duration=page.evaluate("player.duration"), rms=page.evaluate(RMS))
    before = (page.inner_text("#range"), page.evaluate("lanes.toDataURL()"))
    seen["zoom_ms"] = page.evaluate(
        "() => { const t = performance.now(); document.getElementById('zoom-in').click(); return performance.now() - t }"
    )
    page.click("#zoom-in")
    seen["ranges"] = [before[0], page.inner_text("#range")]
    seen["redrawn"] = before[1] != page.evaluate("lanes.toDataURL()")
    page.fill("#search", "RANGE main")
    seen["found"] = sounds()
    page.evaluate("player.muted = true; player.play()")
    while not page.evaluate("player.currentTime > 0") and time.monotonic() < began + 60:
        page.wait_for_timeout(20)
    seen["played"] = page.evaluate("player.currentTime > 0")
    browser.close()
    print(json.dumps(seen))
