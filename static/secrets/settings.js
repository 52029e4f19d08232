// Settings that belong to one choice, such as a way to log in, are shown only while it is chosen.

function showChosen() {
  for (const input of document.querySelectorAll("[data-shown-when]")) {
    const conditions = Object.entries(JSON.parse(input.dataset.shownWhen));
    const chosen = conditions.every(([name, choices]) => choices.includes(input.form.elements[name].value));
    const field = input.closest(".field");
    field.hidden = !chosen && !field.querySelector(".errorlist");
  }
}

document.addEventListener("change", showChosen);
showChosen();
