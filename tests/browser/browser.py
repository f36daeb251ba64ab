"""What the tests ask of any browser. Each driver adds how to start it, load a page and press things."""
import json

PATIENCE = 120


class Browser:
    def texts(self, selector):
        return self.each(selector, "each.textContent")

    def each(self, selector, expression):
        """EXPRESSION for `each` of the matches."""
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(each => {expression})")

    def boxes(self, selector):
        return self.each(selector, "each.getBoundingClientRect().toJSON()")

    def point(self, selector, across=0.5):
        """Scrolls to the first match, and gives a place on it."""
        self.evaluate(f"document.querySelector({json.dumps(selector)}).scrollIntoView({{block: 'center'}})")
        box = self.boxes(selector)[0]
        return {"x": round(box["x"] + box["width"] * across), "y": round(box["y"] + box["height"] / 2)}

    def settle(self):
        """Waits until the page has drawn what it was told to."""
        self.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done())))")
