"""Draws on the Graph page's canvas with the mouse."""

from playwright.sync_api import expect

_ON_BOX = "(el, id) => el.dag.net.canvasToDOM(el.dag.net.getPosition(id))"
_ON_ARROW = """(el, [from, to]) => {
    const [start, control, end] = el.dag.canvas.curves.find((curve) => curve.from === from && curve.to === to).visible;
    const [x, y] = [0, 1].map((axis) => (start[axis] + 2 * control[axis] + end[axis]) / 4);
    return el.dag.net.canvasToDOM({ x, y });
}"""


class Canvas:
    """`Canvas(app)` on the Graph page turns to the canvas. Edits do not wait for each other; `settle` waits for all."""

    def __init__(self, app):
        self.app, self.page = app, app.page
        self.element, self.frame = app.page.locator(".dag"), app.page.locator(".editor")
        switch = self.page.get_by_role("radio", name="Draw the graph")
        expect(switch.or_(self.frame).first).to_be_visible()
        if switch.count() and not switch.is_checked():
            switch.click()
        self.settle()

    def settle(self):
        expect(self.element).to_have_attribute("data-pending", "0")
        self.app.settle()

    def press(self, button):
        self.frame.get_by_role("button", name=button, exact=True).click()

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    def add(self, *names, unmeasured=False):
        self.frame.locator(f"[data-do={'unmeasured' if unmeasured else 'column'}]").click()
        for name in names:
            self.frame.locator(".menu input").fill(name)
            self.page.keyboard.press("Enter")
        self.page.keyboard.press("Escape")
        self.settle()

    def click(self, name):
        self.page.mouse.click(*self._point(_ON_BOX, name))

    def click_arrow(self, tail, head):
        self.page.mouse.click(*self._point(_ON_ARROW, [tail, head]))

    def draw(self, *arrows):
        for tail, head in arrows:
            self.click(tail)
            self.click(head)
        self.settle()

    def drag(self, name, right, down):
        x, y = self._point(_ON_BOX, name)
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x + right, y + down, steps=6)
        self.page.mouse.up()
        self.settle()

    @property
    def arrows(self):
        return {tuple(ends) for ends in self.element.evaluate("el => el.dag.canvas.edges.map((e) => [e.from, e.to])")}

    def _point(self, script, argument):
        self.element.scroll_into_view_if_needed()
        corner, point = self.element.bounding_box(), self.element.evaluate(script, argument)
        return corner["x"] + point["x"], corner["y"] + point["y"]
