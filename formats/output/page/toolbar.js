// The controls above the charts, and the page's address. Both hold the range in view.

/** Browsers limit how often a page may change its address. Past so many changes in that time, it waits. */
const ADDRESS_CHANGES_MAX = 10;
const ADDRESS_PERIOD_MS = 1500;

class Toolbar {
  /** @param {Timeline} timeline */
  constructor(timeline) {
    /** @type {[string, string, () => void][]} */
    const actions = [
      ["←", "Earlier", () => timeline.move(-0.5, 1)],
      ["→", "Later", () => timeline.move(0.5, 1)],
      ["+", "Zoom in", () => timeline.move(0, 0.5)],
      ["−", "Zoom out", () => timeline.move(0, 2)],
      ["All", "Show the whole window and every series", () => timeline.showAll()],
    ];
    const buttons = actions.map(([text, title, onclick]) => Object.assign(element("button", "", text), { title, onclick }));
    this.timeline = timeline;
    this.fields = ["from", "to"].map((name) => Object.assign(document.createElement("input"), { name, inputMode: "decimal" }));
    for (const field of this.fields) {
      field.addEventListener("input", () => field.setCustomValidity(""));
      field.addEventListener("change", () => this.takeFields(false));
      field.addEventListener("keydown", ({ key }) => key === "Enter" && this.takeFields(true));
    }
    const labels = this.fields.map((field) => element("label", "", `${field.name} `, field));
    this.options = Object.assign(element("code", "range"), { title: "This range, as options for any ftally command" });
    this.readout = element("span", "readout");
    this.readout.setAttribute("role", "status");
    this.element = element("div", "toolbar", element("h2", "", "Timeline"), ...buttons, ...labels, "s", this.readout);
    this.timer = 0;
    /** @type {number[]} when the address last changed */
    this.changes = [];
    addEventListener("hashchange", () => this.takeAddress());
  }

  /**
   * @param {string[]} texts
   * @returns {(number | null)[]}
   */
  parse(texts) {
    return texts.map((text) => parseClock(text, this.timeline.report.epochSeconds));
  }

  /** @param {boolean} isFinal whether to point out a mistake; until then, the other field may yet mend it */
  takeFields(isFinal) {
    const [from, to] = this.parse(this.fields.map(({ value }) => value));
    const [start, end] = this.timeline.whole;
    const [first, last] = this.timeline.whole.map((time) => this.timeline.clock(time, 1000));
    let mistake = "";
    if (from === null || to === null) mistake = `Type a time in seconds, such as ${first}.`;
    else if (from >= end || to <= start) mistake = `The report runs from ${first} to ${last} s.`;
    else if (from >= to) mistake = "The range has to end after it starts.";
    else this.timeline.show([Math.max(from, start), Math.min(to, end)]);
    const culprit = this.fields[from === null || from >= end ? 0 : 1];
    for (const field of this.fields) field.setCustomValidity(field === culprit ? mistake : "");
    if (isFinal) culprit.reportValidity();
  }

  takeAddress() {
    const { timeline } = this;
    const given = new URLSearchParams(location.hash.slice(1));
    const [from, to] = this.parse([given.get("from") ?? "", given.get("to") ?? ""]);
    const link = timeline.links[Number(given.get("stretch") ?? -1)];
    const places = given.getAll("hide").map((text) => text.split("."));
    for (const hidden of timeline.hidden) {
      hidden.set(places.filter(([id]) => id === hidden.group.id).flatMap(([, ...some]) => some.map(Number)));
      if (hidden.places.length) hidden.group.open = true;
    }
    if (link) timeline.goTo(link);
    else timeline.reset();
    /** @type {Span} */
    const range = [Math.max(from ?? Infinity, timeline.whole[0]), Math.min(to ?? -Infinity, timeline.whole[1])];
    const hasRange = range[0] < range[1];
    if (hasRange) timeline.show(range);
    if (!timeline.chosen && (hasRange || places.length)) {
      const changed = timeline.hidden.find((hidden) => hidden.places.length)?.group;
      timeline.root.scrollIntoView();
      changed?.scrollIntoView({ block: "nearest" });
    }
  }

  /** @param {string} fragment */
  setAddress(fragment) {
    clearTimeout(this.timer);
    this.timer = 0;
    if (location.hash.slice(1) === fragment) return;
    this.changes = this.changes.filter((time) => time > performance.now() - ADDRESS_PERIOD_MS);
    if (this.changes.length < ADDRESS_CHANGES_MAX) {
      this.changes.push(performance.now());
      history.replaceState(null, "", `#${fragment}`);
    } else {
      this.timer = setTimeout(() => this.setAddress(fragment), ADDRESS_PERIOD_MS / ADDRESS_CHANGES_MAX);
    }
  }

  update() {
    const { view, whole, chosen, hidden, links, report } = this.timeline;
    const digit = Math.min(10 ** Math.max(Math.floor(Math.log10(view[1] - view[0])) - 3, 0), 1e6);
    /** @type {(span: number[]) => string[]} */
    const inward = ([from, to]) =>
      [Math.ceil(from / digit), Math.floor(to / digit)].map((n) => this.timeline.clock(n * digit, digit));
    const [from, to] = inward(view);
    [from, to].forEach((value, i) => Object.assign(this.fields[i], { value, size: value.length }).setCustomValidity(""));

    // A time outside the recording is refused, though a lock wait may reach back to one.
    const firstRecord = Math.max(...report.sections.map(({ start }) => start));
    const options = inward(view.map((time) => Math.max(time, firstRecord)));
    this.options.textContent = `--from ${options[0]} --to ${options[1]}`;

    // A stretch alone stands for the view that a click on it gives.
    const isImplied = String(view) === String(chosen ? chosen.view ?? view : whole);
    const parts = isImplied ? [] : [`from=${from}`, `to=${to}`];
    if (chosen) parts.push(`stretch=${links.indexOf(chosen.link)}`);
    for (const { group, places } of hidden) if (places.length) parts.push(`hide=${[group.id, ...places].join(".")}`);
    this.setAddress(parts.join("&"));
  }
}
