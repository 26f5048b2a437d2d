// The table of every rule, and the one chosen rule that the table, the charts and the tree share.
function exploreRules(data) {
  const PAGE = 20, filters = one("#filters"), panel = one("#opened");
  const [sizes, rates] = data.columns;
  const profit = { title: "Profit", write: "amount", listed: true, money: true };
  const columns = data.worth ? [...data.columns, profit] : data.columns;
  const listed = columns.filter((column) => column.listed);
  const labels = filters.elements.source ? ["Source", "Verdict"] : ["Verdict"];
  const valueOf = (column, rule) => (column.money ? profitOf(data.worth[rule], sizes.values[rule]) : column.values[rule] ?? NaN);
  const textOf = (column, rule) => write[column.write](valueOf(column, rule));
  const side = (ids) => ids.map((id) => data.texts[id]).join(" AND ");
  const entriesOf = (rule) => [...data.ifs[rule], ...data.thens[rule]];
  let shown = [], start = 0, sorting = null, chosen = null, opener = null;

  function make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  }

  function ruleText(rule) {
    const chips = (word, ids) => ids.flatMap((id, i) => [make("i", {}, i ? "AND" : word), " ", make("b", {}, data.texts[id]), " "]);
    return [...chips("IF", data.ifs[rule]), ...chips("THEN", data.thens[rule])];
  }

  // What each filter can match in a rule.
  const facets = {
    name: (rule) => (data.in_baskets ? entriesOf(rule) : data.ifs[rule]).map((id) => data.names[id]),
    then: (rule) => [side(data.thens[rule])],
    source: (rule) => (data.source[rule] === "both" ? ["tree", "association"] : [data.source[rule]]),
    verdict: (rule) => [data.verdict[rule], ...(data.confirmed[rule] ? ["confirmed"] : [])],
  };

  // A phrase matches from the start of a word within one condition, so "male" is not in "female".
  function searchFor(query) {
    const tidy = (text) => text.toLowerCase().replace(/"/g, "").replace(/\s*([<>!=]+)\s*/g, " $1 ").replace(/\s+/g, " ").trim();
    const texts = data.texts.map(tidy), phrase = tidy(query);
    const finder = (term) => {
      const pattern = new RegExp("(?<![\\p{L}\\p{N}])" + term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "u");
      return /[<>=]/.test(term) && texts.includes(term) ? (text) => text === term : (text) => pattern.test(text);
    };
    const joint = /[<>=]/.test(phrase) ? / and | then / : / and | then | /;
    const tests = (texts.some(finder(phrase)) ? [phrase] : phrase.replace(/^if /, "").split(joint)).map(finder);
    return (rule) => {
      const own = [...entriesOf(rule).map((id) => texts[id]), ...facets.verdict(rule), ...facets.source(rule)];
      return tests.every((test) => own.some(test));
    };
  }

  function filter() {
    const selects = all("select", filters).filter((select) => select.value);
    shown = data.order.filter(searchFor(filters.elements.search.value));
    for (const { name, value } of selects) shown = shown.filter((rule) => facets[name](rule).includes(value));
    if (sorting) {
      const key = (rule) => { const value = sorting.sign * valueOf(sorting.column, rule); return Number.isNaN(value) ? Infinity : value; };
      shown.sort((a, b) => key(a) - key(b) || 0);
    }
    start = 0;
    drawTable();
  }

  function drawTable() {
    const rows = shown.slice(start, start + PAGE).map((rule) => {
      const button = make("button", { type: "button", className: "rule" }, ...ruleText(rule));
      button.dataset.rule = rule;
      const cells = listed.map((column) => {
        const cell = make("td", { className: column.money ? "n money" : "n" }, textOf(column, rule));
        cell.dataset.label = column.title;
        return cell;
      });
      const words = labels.map((name) => make("td", { className: "word" }, data[name.toLowerCase()][rule]));
      return make("tr", {}, make("td", { className: "wide" }, button), ...cells, ...words);
    });
    one("#rules tbody").replaceChildren(...rows);
    const active = all("input, select", filters).filter((field) => field.value);
    const which = active.map((field) => `${field.parentNode.firstChild.data.trim()}: ${field.value}`).join("; ");
    const range = rows.length ? `${write.whole(start + 1)} to ${write.whole(start + rows.length)} of ${write.whole(shown.length)} rules` : "No rule matches";
    one("#rules caption").textContent = range + (which && ` (${which})`) + (sorting ? `, by ${sorting.column.title}.` : ".");
    one("#previous").disabled = !start;
    one("#next").disabled = start + PAGE >= shown.length;
    mark();
  }

  function mark() {
    for (const element of all(".chosen")) element.classList.remove("chosen");
    for (const element of all(`[data-rule="${chosen}"]`)) (element.closest("tr") ?? element).classList.add("chosen");
  }

  function choose(rule) {
    chosen = rule;
    if (!shown.includes(rule)) { filters.reset(); filter(); }
    const page = Math.floor(shown.indexOf(rule) / PAGE) * PAGE;
    if (page !== start) { start = page; drawTable(); }
    mark();
    openRule();
  }

  function openRule() {
    panel.hidden = chosen === null;
    if (panel.hidden) return;
    const rule = chosen, ids = data.ifs[rule];
    one(".heading p", panel).replaceChildren(make("span", { className: "rule" }, ...ruleText(rule)), `(${data.verdict[rule]}; source: ${data.source[rule]})`);
    const known = columns.filter((column) => !Number.isNaN(valueOf(column, rule)));
    one("dl", panel).replaceChildren(...known.map((column) => make("div", {}, make("dt", {}, column.title), make("dd", {}, textOf(column, rule)))));
    const first = data.ifs.slice(0, rule).reduce((total, own) => total + own.length, 0);
    const effects = data.without ? ids.map((id, i) => {
      const [rows, rate] = data.without.map((values) => values[first + i] ?? NaN);
      const text = ` takes the ${rates.title.toLowerCase()} from ${write[rates.write](rate)} to ${textOf(rates, rule)}, and keeps ${textOf(sizes, rule)} of ${write.whole(rows)}.`;
      return make("li", {}, make("b", {}, data.texts[id]), text);
    }) : [];
    one("#conditions").replaceChildren(...(effects.length ? [make("strong", {}, "What each condition adds to the others"), make("ul", {}, ...effects)] : []));
    one("pre", panel).textContent = data.sql ? ids.map((id) => data.sql[id]).join(" AND ") || "1 = 1" : data.no_sql;
    one("#copy").textContent = "Copy";
  }

  function close() {
    chosen = null;
    mark();
    openRule();
    opener?.focus({ preventScroll: true });
  }

  function download() {
    // A spreadsheet would run text that starts like a formula.
    const text = (cell) => `"${cell.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
    const lines = shown.map((rule) => [
      ...[side(data.ifs[rule]), side(data.thens[rule]), data.source[rule], data.verdict[rule]].map(text),
      ...columns.map((column) => valueOf(column, rule)).map((value) => (Number.isNaN(value) ? "" : value)),
    ]);
    const header = ["IF", "THEN", "Source", "Verdict", ...columns.map((column) => column.title)].map(text);
    const file = new Blob(["\ufeff" + [header, ...lines].join("\r\n") + "\r\n"], { type: "text/csv" });
    make("a", { href: URL.createObjectURL(file), download: "rules.csv" }).click();
  }

  function makeLive(chart) {
    const points = all("circle[data-rule]", chart).sort((a, b) => a.cx.baseVal.value - b.cx.baseVal.value);
    if (!points.length) return;
    chart.tabIndex = 0;
    chart.setAttribute("role", "application");
    chart.nextElementSibling.append(make("span", { className: "hint" }, " Choose a point, or use the arrow keys, to open its rule."));
    // A finger is wider than a point, so the nearest one is taken.
    chart.addEventListener("click", (event) => {
      const label = event.target.closest("g[data-rule], g[data-item]")?.dataset;
      if (label?.item) return lookUp(label.item);
      const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(chart.getScreenCTM().inverse());
      const distance = (point) => Math.hypot(point.cx.baseVal.value - at.x, point.cy.baseVal.value - at.y);
      opener = chart;
      choose(Number((label ?? points.reduce((a, b) => (distance(b) < distance(a) ? b : a)).dataset).rule));
    });
    chart.addEventListener("keydown", (event) => {
      const at = points.findIndex((point) => Number(point.dataset.rule) === chosen);
      const next = { ArrowRight: at + 1, ArrowDown: at + 1, ArrowLeft: Math.max(at, 0) - 1, ArrowUp: Math.max(at, 0) - 1, Home: 0, End: -1 }[event.key];
      if (next === undefined) return;
      event.preventDefault();
      opener = chart;
      choose(Number(points.at(next % points.length).dataset.rule));
    });
  }

  function lookUp(item) {
    filters.reset();
    filters.elements.namedItem("name").value = data.names[data.texts.indexOf(item)];
    filter();
    filters.scrollIntoView();
  }

  const headings = listed.map((column) => {
    const button = make("button", { type: "button" }, column.title);
    const heading = make("th", { scope: "col", className: column.money ? "n money" : "n" }, button);
    button.onclick = () => {
      sorting = { column, sign: sorting?.column === column ? -sorting.sign : -1 };
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", sorting.sign < 0 ? "descending" : "ascending");
      filter();
    };
    return heading;
  });
  const plain = (title) => make("th", { scope: "col" }, title);
  one("#rules thead tr").append(plain("Rule"), ...headings, ...labels.map(plain));
  for (const select of all("select", filters)) {
    const values = [...new Set(data.order.flatMap(facets[select.name]))].sort();
    select.append(...values.map((value) => new Option(value, value)));
  }
  all("svg.chart").forEach(makeLive);
  filters.addEventListener("input", filter);
  one("#terms").addEventListener("input", () => { filter(); openRule(); });
  one("#previous").onclick = () => { start -= PAGE; drawTable(); };
  one("#next").onclick = () => { start += PAGE; drawTable(); };
  one("#download").onclick = download;
  one("#close").onclick = close;
  one("#copy").onclick = (event) => {
    getSelection().selectAllChildren(one("pre", panel));
    // Unlike navigator.clipboard, this also works in a file and in a notebook's frame.
    if (document.execCommand("copy")) event.target.textContent = "Copied";
  };
  one("main").addEventListener("click", (event) => {
    const button = event.target.closest("button[data-rule]") ?? event.target.closest("tr")?.querySelector("[data-rule]");
    if (!button) return;
    opener = button;
    choose(Number(button.dataset.rule));
    one("#close").focus({ preventScroll: true });
  });
  addEventListener("keydown", (event) => event.key === "Escape" && chosen !== null && close());
  addEventListener("pageshow", filter);
  filter();
}

if (one("#rule-data")) exploreRules(JSON.parse(one("#rule-data").textContent));
