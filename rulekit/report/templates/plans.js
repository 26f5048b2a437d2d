// The controls. The figures repeat report/plans.py and the writers report/phrases.py.
"use strict";
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const sums = JSON.parse(one("#sums").textContent);
const terms = { ...sums.terms };

function fixed(value, decimals) {
  if (!Number.isFinite(value)) return "-";
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return (Math.floor(value * 10 ** decimals + 0.5) / 10 ** decimals).toLocaleString("en-US", digits);
}

const write = {
  whole: (value) => fixed(value, Math.abs(value) < 10 ? 1 : 0).replace(/\.0$/, ""),
  times: (lift) => fixed(lift, lift < 100 ? 2 : 0),
  given: (value) => (value ?? 0).toLocaleString("en-US", { maximumSignificantDigits: 12 }),
  amount(value) {
    const size = Math.abs(value);
    if (!(size < 100) || size < 1e-12) return fixed(value, 0);
    return fixed(value, 2 - Math.floor(Math.log10(size))).replace(/\.?0*$/, "");
  },
  percent(share) {
    if (!Number.isFinite(share)) return "-";
    const gap = 100 * Math.min(share, 1 - share);
    return fixed(100 * share, !(gap > 1e-9) ? 0 : gap >= 0.06 ? 1 : -Math.floor(Math.log10(gap))) + "%";
  },
};

function profitOf(worth, rows) {
  return terms.benefit === null || worth === null ? NaN : terms.benefit * worth - (terms.cost ?? 0) * rows;
}

function sharesOf(ladder) {
  let left = terms.budget ?? Infinity, profit = 0, best = 0, nSteps = 0;
  const shares = ladder.rows.slice(0, -1).map((rows, step) => {
    const share = rows ? Math.min(Math.max(left, 0) / rows, 1) : 0;
    left -= rows;
    profit += share * profitOf(ladder.worth[step], rows);
    if (terms.benefit === null || profit > best) [best, nSteps] = [profit, step + 1];
    return share;
  });
  return shares.map((share, step) => (step < nSteps ? share : 0));
}

function planOf(ladder) {
  const shares = sharesOf(ladder), nRows = ladder.rows.at(-1), sign = ladder.direction || 1;
  const [rows, found, worth, heldRows, heldFound] = ["rows", "found", "worth", "held_rows", "held_found"].map(
    (name) => shares.reduce((total, share, step) => total + share * ladder[name][step], 0),
  );
  const base = ladder.found.at(-1) / nRows, budget = Math.min(terms.budget ?? nRows, nRows);
  const profit = profitOf(worth, rows), everyone = profitOf(ladder.worth.at(-1), nRows);
  const padded = (heldFound + 2) / (heldRows + 4);
  const figures = {
    rows, found, profit, everyone,
    share: rows / nRows,
    rate: found / rows,
    recall: found / ladder.found.at(-1),
    chance: rows * base,
    extra: sign * (found - rows * base),
    held_rate: heldFound / heldRows,
    margin: 196 * Math.sqrt(Math.abs(padded * (1 - padded)) / (heldRows + 4)),
    random: (everyone * rows) / nRows,
    spare: budget < nRows && rows < 0.95 * budget ? budget - rows : 0,
    priced: terms.benefit !== null,
    limited: budget < nRows,
    idle: !rows,
    tested: heldRows > 0,
    split: shares.some((share) => share > 0 && share < 1),
    outdone: budget === nRows && everyone > profit,
  };
  shares.forEach((share, step) => {
    const ownRows = share * ladder.rows[step], ownFound = share * ladder.found[step];
    figures[`rows.${step}`] = ownRows;
    figures[`found.${step}`] = ownFound;
    figures[`extra.${step}`] = sign * (ownFound - ownRows * base);
    figures[`profit.${step}`] = profitOf(share * ladder.worth[step], ownRows);
  });
  return figures;
}

function showFigures() {
  for (const input of all("#terms input")) {
    terms[input.name] = input.value === "" ? null : Math.max(Number(input.value), 0);
  }
  const plans = Object.fromEntries(Object.entries(sums.ladders ?? {}).map(([name, own]) => [name, planOf(own)]));
  const figure = (key) => ({ ...plans, terms })[key.split(":")[0]][key.split(":")[1]];
  document.body.classList.toggle("priced", terms.benefit !== null);
  one("#changed").hidden = !one(".steps") || Object.keys(terms).every((name) => terms[name] === sums.terms[name]);
  for (const span of all("[data-key]")) {
    const kind = span.dataset.key.split(/[:.]/)[1];
    span.textContent = write[sums.writers[kind] ?? "given"](figure(span.dataset.key));
  }
  for (const span of all("[data-sums]")) {
    span.textContent = write.amount(profitOf(...span.dataset.sums.split(" ").map(Number)));
  }
  for (const paragraph of all("[data-when]")) paragraph.hidden = !figure(paragraph.dataset.when);
  for (const table of all("table")) {
    const bars = all(".bar [data-key]", table), values = bars.map((span) => figure(span.dataset.key));
    bars.forEach((span, i) => span.parentNode.style.setProperty("--share", Math.max(values[i] / Math.max(...values), 0) || 0));
  }
  for (const row of all(".steps tbody tr")) row.classList.toggle("unused", !figure(one("[data-key]", row).dataset.key));
  for (const marks of all("[data-ladder]")) {
    const { ladder, height, scale } = marks.dataset, [x, across, y, up, last] = scale.split(" ").map(Number);
    const plan = plans[ladder], budget = terms.budget ?? Infinity;
    one(".plan", marks).setAttribute("transform", `translate(${x + across * plan.rows} ${y + up * plan[height]})`);
    one(".budget", marks).setAttribute("transform", budget > last ? "scale(0)" : `translate(${x + across * budget})`);
  }
}

one("#terms").addEventListener("input", showFigures);
addEventListener("submit", (event) => event.preventDefault());
addEventListener("pageshow", showFigures);
// In a notebook's frame, a plain link to a section would load the notebook itself.
one("nav").addEventListener("click", (event) => {
  if (!event.target.hash || window === top) return;
  event.preventDefault();
  one(event.target.hash).scrollIntoView();
});
