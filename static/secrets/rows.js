// Rows of a form that are added and removed, and whose options follow the type that is chosen.

const form = document.querySelector("form:has([data-rows])");

// Among hundreds of rows, the one that was refused would be hard to find.
form.querySelector(".errorlist")?.scrollIntoView({ block: "center" });

function copyOf(template, number) {
  const copy = template.cloneNode(true);
  copy.innerHTML = copy.innerHTML.replaceAll("__number__", number);
  return copy.content;
}

form.addEventListener("click", ({ target }) => {
  const section = target.closest("[data-rows]");
  if (target.matches("[data-adds]")) {
    const rows = section.querySelector("ol");
    const number = Number(rows.lastElementChild?.dataset.row ?? -1) + 1;
    rows.append(copyOf(section.querySelector("template[data-blank]"), number));
    rows.lastElementChild.querySelector("input, select").focus();
  } else if (target.matches("[data-removes]")) {
    target.closest("[data-row]").remove();
    section.querySelector("[data-adds]").focus();
  }
});

form.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-chooses-options]")) return;
  const row = target.closest("[data-row]");
  const templates = [...row.closest("[data-rows]").querySelectorAll("template[data-options]")];
  const template = templates.find(({ dataset }) => dataset.options === target.value);
  row.querySelector(".options").replaceChildren(template ? copyOf(template, row.dataset.row) : "");
});

// Django refuses a request of more than 1,000 fields, so all the rows travel as one.
form.addEventListener("formdata", ({ formData }) => {
  const prefixes = [...form.querySelectorAll("[data-rows]")].map(({ id }) => `${id}-`);
  const rows = [...formData].filter(([name]) => prefixes.some((prefix) => name.startsWith(prefix)));
  for (const [name] of rows) formData.delete(name);
  formData.set("rows", JSON.stringify(Object.fromEntries(rows)));
});
