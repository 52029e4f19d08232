// A list of suggestions under a text field, for mouse and keyboard. What is typed stands, whether it is listed or not.

const MOST_SHOWN = 100;

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const popup = element("div", { className: "picker" });
const list = element("ul", { id: "picker", role: "listbox", ariaLabel: "Suggestions" });
const footnote = element("p", { role: "status" });
popup.append(list, footnote);

let current = null;

function close() {
  current?.input.setAttribute("aria-expanded", "false");
  current?.input.removeAttribute("aria-activedescendant");
  current = null;
  popup.remove();
}

function draw(choices, note, failed = false) {
  const shown = choices.slice(0, MOST_SHOWN);
  Object.assign(current, { choices: shown, active: -1 });
  current.input.removeAttribute("aria-activedescendant");
  list.replaceChildren(
    ...shown.map(({ label, detail }, index) => {
      const option = element("li", { id: `picker-${index}`, role: "option", textContent: label });
      if (detail) option.append(" ", element("small", { textContent: detail }));
      return option;
    }),
  );
  const more = choices.length - shown.length;
  footnote.textContent = more ? `${more} more. Type to narrow the list.` : (note ?? "").replaceAll("`", "");
  footnote.classList.toggle("failed", failed);
  popup.hidden = !shown.length && !note;
  popup.style.translate = "";
  const overhang = popup.getBoundingClientRect().right + 8 - document.documentElement.clientWidth;
  if (overhang > 0) popup.style.translate = `${-overhang}px`;
}

function move(step) {
  const options = list.children;
  if (!options.length) return;
  options[current.active]?.removeAttribute("aria-selected");
  current.active = (Math.max(current.active, step > 0 ? -1 : 0) + step + options.length) % options.length;
  const option = options[current.active];
  option.setAttribute("aria-selected", "true");
  option.scrollIntoView({ block: "nearest" });
  current.input.setAttribute("aria-activedescendant", option.id);
}

function choose(index) {
  const { pick } = current.choices[index];
  close();
  pick();
}

// A field names its source in `data-picks`. A source gives `{choices, note}`, and a choice is `{label, detail, pick}`.
export function offer(sources) {
  async function open(input, narrowed) {
    close();
    const opened = (current = { input });
    input.setAttribute("aria-expanded", "true");
    input.setAttribute("aria-controls", list.id);
    input.after(popup);
    draw([], "Looking…");
    try {
      const { choices, note } = await sources[input.dataset.picks](input);
      const typed = narrowed ? input.value.toLowerCase() : "";
      if (current === opened) draw(choices.filter(({ label }) => label.toLowerCase().includes(typed)), note);
    } catch (error) {
      if (current === opened) draw([], error.message, true);
    }
  }

  const on = (name, handle) =>
    document.addEventListener(name, (event) => event.target.dataset?.picks && handle(event.target, event));

  on("focusin", (input) => open(input, false));
  on("click", (input) => current || open(input, false));
  on("input", (input) => open(input, true));
  on("focusout", close);
  on("keydown", (input, event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) current ? move(step) : open(input, false);
    else if (event.key === "Enter" && current?.active >= 0) choose(current.active);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });

  popup.addEventListener("mousedown", (event) => event.preventDefault()); // The field keeps the focus.
  popup.addEventListener("click", ({ target }) => {
    const option = target.closest("li");
    if (option) choose([...list.children].indexOf(option));
  });
}
