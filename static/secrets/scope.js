// Says that a scope has a manager as soon as it is chosen, before the rest of the form is filled in.

const notice = document.querySelector("[data-taken]");
const choices = [...document.querySelectorAll("#scope :is([name=project], [name=environment], [name=cluster])")];
let latest;

async function check() {
  const address = new URL(notice.dataset.taken, location);
  for (const { name, value } of choices) address.searchParams.set(name, value);
  latest = address;
  const response = await fetch(address);
  const html = response.ok && !response.redirected ? await response.text() : "";
  if (latest === address) notice.innerHTML = html;
}

for (const choice of choices) choice.addEventListener("change", check);
