import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import made_up
import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
USERS_TEXT = "</pre><b id='users'>R&D \"é\"</b><script>document.title='ran'</script>"

# Works the page's controls from outside, so that the page is tested just as it was written.
HARNESS = """<!DOCTYPE html><meta charset="utf-8"><pre id="seen"></pre><script>
function look(frame) {
  const page = frame.contentDocument, slider = page.querySelector("input");
  const state = () => ({
    label: page.querySelector("output").textContent,
    visible: [...page.querySelectorAll(".player img")].filter(i => i.offsetWidth).map(i => i.alt),
  });
  const seen = {title: page.title, text: page.body.innerText, start: state()};
  seen.decoded = [...page.images].map(image => image.naturalWidth > 0);
  seen.usersElement = page.getElementById("users") !== null;
  const width = selector => page.querySelector(selector).offsetWidth;
  seen.computeShare = width(".bar .compute") / width(".bar");
  slider.value = 0;
  slider.dispatchEvent(new Event("input"));
  seen.moved = state();
  page.querySelector("button").click();
  const wait = setInterval(() => {
    if (slider.value === "0") return;
    clearInterval(wait);
    page.querySelector("button").click();
    seen.played = state();
    document.getElementById("seen").textContent = JSON.stringify(seen);
  }, 10);
}
</script><iframe src="report.html" width="1100" height="800" onload="look(this)"></iframe>
"""


@pytest.fixture
def page(view):
    out = made_up.write_run(Path("out"), "failed")
    made_up.edit_json(out / "plan.json", run_file=USERS_TEXT, text=[USERS_TEXT])
    fault = {**made_up.FAULT, "message": USERS_TEXT}
    made_up.edit_json(out / "report.json", fault=fault, warnings=[USERS_TEXT])
    assert view("report", out).out == "report.html\n"
    return Path("report.html").read_text(encoding="utf-8")


def test_the_page_needs_no_other_file_and_escapes_users_text(page):
    addresses = re.findall(r'(?:src|href)="([^"]*)', page)
    assert len(addresses) == 4
    assert all(address.startswith("data:image/png") for address in addresses)
    assert page.count(html.escape(USERS_TEXT)) == 4
    assert page.count("<script") == 1


def test_the_page_draws_the_chosen_shots_and_lists_all(view):
    out = made_up.write_run(Path("out"), shots=3)
    (out / "shot-0002/slice-xz.npy").unlink()
    assert view("report", out, "--shots", 2, "-o", "r.html").status == 0
    page = Path("r.html").read_text(encoding="utf-8")
    assert re.findall(r'id="shot-(\d)"', page) == ["2"]
    assert "draws 1 of 3 shots" in page


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_the_page_works_in_chromium(page):
    Path("harness.html").write_text(HARNESS)
    command = [
        CHROMIUM,
        "--headless",
        "--no-sandbox",  # it will not start as root otherwise
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--no-proxy-server",
        "--allow-file-access-from-files",
        f"--user-data-dir={Path('profile').resolve()}",
        "--virtual-time-budget=5000",
        "--dump-dom",
        Path("harness.html").resolve().as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=240).stdout.decode()
    seen = json.loads(html.unescape(re.search(r'id="seen">(.*?)</pre>', dom, re.DOTALL)[1]))

    assert seen["decoded"] == [True] * 4
    for moment, label in (("start", "0.020"), ("moved", "0.000"), ("played", "0.020")):
        assert seen[moment] == {"label": f"t = {label} s", "visible": [f"t = {label} s"]}
    assert seen["computeShare"] == pytest.approx(0.75, abs=0.01)
    assert "rank 1, host node7, GPU 1 (Some GPU)" in seen["text"]
    assert seen["text"].count(USERS_TEXT) == 4
    assert (seen["title"], seen["usersElement"]) == ("isofd run: out", False)
