// A card, its evidence and the summary, as elements. Text is only ever added as text.

const STATES = { unchecked: "To check", accepted: "Accepted", corrected: "Corrected", failed: "Failed" };
const TITLES = Object.fromEntries([...document.forms.filters.category.options].map((o) => [o.value, o.text]));

function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter(Boolean));
  return element;
}

const percent = (confidence) => (confidence === null ? "" : `${Math.round(confidence * 100)}%`);
const bare = (text) => text.replace(/^(an?|the) /i, "");
const nameOf = (element) => bare(element.text ?? element.term ?? element.answer);
const facts = (pairs) =>
  make("dl", {}, pairs.filter(([, text]) => text).flatMap(([name, text]) => [make("dt", {}, name), make("dd", {}, text)]));

export const REJECT_KEYS = ["X", "Y", "Z"];
export const fileOf = (card) => card.image.split("/").at(-1);
export const pictureUrl = (card, size) => `/images/${card.id}/${card.digest}/${size}`;
export const stateOf = (card) => make("span", { class: `state ${card.state}` }, STATES[card.state]);

// The indexes of the claims in the caption, the least certain first.
export function claimsOf(card) {
  const used = [...card.elements.keys()].filter((n) => card.elements[n].used);
  return used.sort((a, b) => (card.elements[a].confidence ?? 1) - (card.elements[b].confidence ?? 1));
}

export function captionOf(card) {
  if (card.error) return [card.error];
  return card.pieces.map(([text, category]) =>
    category ? make("mark", { class: category, title: TITLES[category] }, text) : text,
  );
}

export function pictureOf(card, size) {
  if (card.error) return make("p", { class: "blank" }, "No picture");
  const image = make("img", { alt: `Picture ${fileOf(card)}`, loading: size === "small" ? "lazy" : "eager" });
  image.addEventListener("error", async () => {
    const reply = await fetch(image.src).then((response) => response.json()).catch(() => ({}));
    image.replaceWith(make("p", { class: "blank" }, reply.error ?? "No picture"));
  });
  image.src = pictureUrl(card, size);
  return image;
}

export function cardView(card, picture = pictureOf(card, "small")) {
  const claims = claimsOf(card).map((n) => card.elements[n]).map((e) =>
    make("li", { class: e.category }, `${TITLES[e.category]}: ${nameOf(e)} ${percent(e.confidence)}`),
  );
  const [caption, details, state] = ["caption", "claims", "state"].map((part) => `${part}-${card.id}`);
  const button = (action, text, more) => make("button", { "data-do": action, tabindex: -1, ...more }, text);
  const accept = button("accept", "Accept", { "aria-label": `Accept ${fileOf(card)}` });
  return make(
    "article",
    { class: `card ${card.state}`, tabindex: -1, "aria-labelledby": caption, "aria-describedby": `${details} ${state}` },
    picture,
    make("p", { class: "caption", id: caption }, captionOf(card)),
    make("ul", { class: "claims", id: details }, claims),
    make(
      "footer",
      {},
      make("span", { class: "name", title: card.image }, fileOf(card)),
      make("span", { id: state }, card.state !== "unchecked" && stateOf(card)),
      card.state === "unchecked" && accept,
      button("open", "Open", { "aria-label": `Open ${fileOf(card)}` }),
    ),
  );
}

export function evidenceView(card) {
  const claims = claimsOf(card);
  const dropped = [...card.elements.keys()].filter((n) => !claims.includes(n));
  let key = 0;
  const elements = [...claims, ...dropped].map((n) => {
    const element = card.elements[n];
    const isTakenOut = !element.used && element.reason?.endsWith("in review");
    const likely = [...element.alternatives.entries()].filter(([n, other]) => other.confidence || (isTakenOut && !n));
    const takes = likely.map(([alternative, other]) =>
      make(
        "button",
        { "data-do": "take", "data-element": n, "data-alternative": alternative },
        make("span", { class: "spoken" }, "Take "),
        `${bare(other.text)} ${percent(other.confidence)} `,
        ++key < 10 && make("kbd", {}, `${key}`),
      ),
    );
    const reject = make(
      "button",
      { "data-do": "reject", "data-element": n, "aria-label": `Reject ${nameOf(element)}` },
      "Reject ",
      claims.indexOf(n) in REJECT_KEYS && make("kbd", {}, REJECT_KEYS[claims.indexOf(n)]),
    );
    const title = `${TITLES[element.category]}: ${element.used ? nameOf(element) : isTakenOut ? "taken out" : "nothing named"}`;
    return make(
      "section",
      { class: `element ${element.category} ${element.used ? "" : "dropped"}` },
      make("header", {}, make("h3", {}, title), element.used && reject),
      facts([
        ["Question", element.question],
        [element.question ? "Answer" : "Given", element.answer],
        ["Confidence", !isTakenOut && percent(element.confidence)],
        [element.used ? "Note" : "Dropped", element.reason],
      ]),
      takes.length > 0 && make("p", { class: "buttons" }, make("span", { class: "quiet" }, "Runners-up"), takes),
    );
  });
  const origin = facts([
    ["Machine's caption", card.machine_caption !== card.caption && card.machine_caption],
    ["Base caption", card.base_caption],
    ["Taken out", card.edits.join("; ")],
    ["Categories", !card.error && (card.categories.map((category) => TITLES[category]).join(", ") || "none found")],
  ]);
  return [origin, ...elements];
}

function chart(title, rows) {
  const most = Math.max(1, ...rows.map(([, count]) => count));
  const lines = rows.map(([name, count, category]) => {
    const bar = make("div", { class: `bar ${category ?? ""}` });
    bar.style.width = `${(100 * count) / most}%`;
    const number = make("td", { class: "number" }, count.toLocaleString());
    return make("tr", {}, make("th", { scope: "row" }, name), number, make("td", { "aria-hidden": true }, bar));
  });
  return make("table", {}, make("caption", {}, rows.length ? title : `${title}: none`), lines);
}

export function summaryView({ states, categories, terms, confidences }) {
  return [
    chart("Images by state", Object.entries(states).map(([state, count]) => [STATES[state], count])),
    chart("Images by category", Object.entries(categories).map(([name, count]) => [TITLES[name], count, name])),
    chart("The commonest terms", terms),
    chart("Claims by confidence", confidences.map((count, n) => [`${n * 10} to ${n < 9 ? n * 10 + 9 : 100}%`, count])),
  ];
}
