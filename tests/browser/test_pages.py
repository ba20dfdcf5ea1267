"""The report and the replay, as a reader meets them: opened from a file, with the network off."""

import os
import pathlib
import shutil
import subprocess
import tempfile
import unittest

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

TUMBLE = pathlib.Path(__file__).resolve().parents[2] / "build" / "tumble"
LABEL = "</script><img src=x>&amp;"

# The share of each pane that is coloured: the body, without the white ground and the grey lines.
SHARES = """
return [...document.querySelectorAll("#panes canvas")].map((canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let coloured = 0;
  for (let i = 0; i < data.length; i += 4) {
    const rgb = data.subarray(i, i + 3);
    if (Math.max(...rgb) - Math.min(...rgb) > 40) coloured++;
  }
  return coloured / (data.length / 4);
});
"""

# A flat square that spins about its x axis.
PLATE = """
return { duration = 2 * math.pi, build = function(world)
  world:add { shape = tumble.shape.box { size = { 1, 1, 0.01 }, mass = 1 }, body_rates = { 1, 0, 0 } }
end }
"""


class Pages(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = pathlib.Path(scratch.name)
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        flags = "--headless --window-size=1200,1000 --use-angle=swiftshader --enable-unsafe-swiftshader --no-first-run"
        quiet = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"
        for flag in f"{flags} {quiet}".split() + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        cls.browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        cls.addClassCleanup(cls.browser.quit)
        cls.browser.set_network_conditions(offline=True, latency=0, throughput=0)

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])

    def open(self, *arguments):
        subprocess.run([TUMBLE, *arguments, "--out", "page.html"], cwd=self.folder, check=True, stdout=subprocess.PIPE)
        self.browser.get((self.folder / "page.html").as_uri())

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return [element.text for element in self.browser.find_elements(By.CSS_SELECTOR, selector)]

    def picture(self):
        return self.browser.execute_script("return document.querySelector('#panes canvas').toDataURL()")

    def assert_every_pane_draws(self, count):
        shares = self.browser.execute_script(SHARES)
        self.assertEqual(len(shares), count)
        for share in shares:
            self.assertGreater(share, 0.001)
            self.assertLess(share, 0.9)

    def test_each_kind_of_report_draws(self):
        for study in ["compare tumbler", "drift pendulum --duration 50", "advise heavy_top --dt 1e-4"]:
            with self.subTest(study):
                self.open(*study.split(), "--methods", "rk4_quat,euler_matrix")
                self.assertIn("rk4_quat", self.find(".verdict").text)
                self.assertIn("euler_matrix", self.find(".plot svg").text)
                self.assertGreater(self.find(".plot svg").size["height"], 100)
                self.assertIn("rk4_quat", self.find("table").text)
                self.assert_every_pane_draws(3)

    def test_all_methods_draw_although_a_browser_allows_few_webgl_contexts(self):
        self.open("simulate", "t_handle", "--methods", "all")
        listed = subprocess.check_output([TUMBLE, "-e", "print(#tumble.list 'integrators')"])
        self.assert_every_pane_draws(int(listed) + 1)

    def test_play_pause_and_the_slider(self):
        self.open("compare", "tumbler", "--methods", "rk4_quat")
        start, play, clock = self.picture(), self.find("#play"), self.find("#clock")
        play.click()
        WebDriverWait(self.browser, 60).until(lambda _: clock.text != "t = 0")
        self.assertEqual(play.text, "Pause")
        play.click()
        paused = (clock.text, self.picture())
        self.assertNotEqual(paused[1], start)
        self.browser.execute_async_script(
            "let frames = 30; const next = () => (frames-- ? requestAnimationFrame(next) : arguments[0]()); next();"
        )
        self.assertEqual((clock.text, self.picture()), paused)
        self.find("#time").send_keys(Keys.END)
        self.assertEqual(clock.text, "t = 10")
        self.find("#time").send_keys(Keys.HOME)
        self.assertEqual((clock.text, self.picture()), ("t = 0", start))

    def test_the_view_turns_zooms_and_follows(self):
        self.open("simulate", "spring_pair")
        pictures = [self.picture()]
        ActionChains(self.browser).drag_and_drop_by_offset(self.find("#panes canvas"), 40, 20).perform()
        pictures.append(self.picture())
        self.find("#zoom").send_keys(Keys.PAGE_DOWN)
        pictures.append(self.picture())
        Select(self.find("#view")).select_by_visible_text("follow body 2")
        self.assertEqual(len({*pictures, self.picture()}), 4)

    def test_a_diverged_method_says_so(self):
        self.open("simulate", "tumbler", "--methods", "euler_quat", "--dt", "0.5", "--duration", "100")
        self.find("#time").send_keys(Keys.END)
        self.assertIn("diverged after t = ", self.find("#panes .stopped").text)

    def test_a_matrix_that_has_grown_by_many_powers_of_ten_still_draws(self):
        self.open("simulate", "lagrange_top", "--methods", "euler_matrix", "--duration", "6.5")
        self.find("#time").send_keys(Keys.END)
        self.assertIn("shrunk to fit", self.texts("#panes figcaption")[1])
        self.assert_every_pane_draws(2)

    def test_a_label_stays_text(self):
        self.open("compare", "tumbler", "--methods", f"rk4_quat:label={LABEL}")
        self.assertEqual(self.texts("#panes b"), ["reference", LABEL])
        for selector in [".verdict", ".plot svg", "table", "pre"]:
            self.assertIn(LABEL, self.find(selector).text)
        self.assertEqual(self.texts("img"), [])

    def test_a_deforming_matrix_stretches_the_body(self):
        (self.folder / "plate.lua").write_text(PLATE)
        self.open("simulate", "plate.lua", "--methods", "euler_matrix,euler_quat", "--dt", "0.1")
        self.find("#time").send_keys(Keys.END)
        truth, matrix, quat = self.browser.execute_script(SHARES)
        # Each of the 63 steps lengthens the plate's y axis by sqrt(1 + h^2), and leaves its x axis alone.
        self.assertAlmostEqual(matrix / truth, 1.01 ** (63 / 2), delta=0.1)
        self.assertAlmostEqual(quat / truth, 1, delta=0.05)


if __name__ == "__main__":
    unittest.main()
