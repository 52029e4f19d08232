// What each picker suggests: a store's names, the clusters' workloads, and the names typed elsewhere on the page.

import { offer } from "./picker.js";

const KEEP_FAILURE_MS = 5000;

const page = document.querySelector("[data-names]");
const answers = new Map();

const near = (input, name) => input.closest("[data-row]").querySelector(`[data-field="${name}"] :is(input, select)`);
const typedIn = (rows, name) => [...page.querySelectorAll(`#${rows} [data-field="${name}"] input`)];
const setting = (name) => page.querySelector(`[name="${name}"]`)?.value ?? "";
const scope = () => ["project", "environment", "cluster"].map((name) => [name, setting(name)]);

async function fetchAnswer(url) {
  const response = await fetch(url, { redirect: "error" }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (!answer || answer.error) throw new Error(answer?.error ?? "Pilotage did not answer. Check that you are signed in.");
  return answer;
}

// Each question is asked once, so that typing does not use up a store's allowance.
function ask(address, parameters) {
  const url = `${address}?${new URLSearchParams(parameters)}`;
  if (!answers.has(url)) {
    answers.set(url, fetchAnswer(url));
    answers.get(url).catch(() => setTimeout(() => answers.delete(url), KEEP_FAILURE_MS));
  }
  return answers.get(url);
}

const known = () => ask(page.dataset.known, scope());

function fillIfEmpty(input, value) {
  if (input && !input.value) input.value = value;
}

async function addresses(input, path) {
  const connector = near(input, "connector").value || setting("default_connector");
  if (!connector) return { choices: [], note: "Choose a connector to see its names." };
  const { names, help } = await ask(page.dataset.names, [["connector", connector], ["path", path], ...scope()]);
  const [pathInput, keyInput, nameInput] = ["path", "key", "name"].map((name) => near(input, name));
  const choices = names.map(({ path, key }) => ({
    label: input === keyInput ? key || path : [path, key].filter(Boolean).join("#"),
    pick() {
      pathInput.value = path;
      if (keyInput) keyInput.value = key;
      if (key) fillIfEmpty(nameInput, key.replace(/[^\w.-]/g, "_"));
      else if (path.endsWith("/")) pathInput.dispatchEvent(new Event("input", { bubbles: true }));
      else keyInput?.focus();
    },
  }));
  return { choices, note: help };
}

// Some stores have slashes in their names and no folders: they list everything at the top.
async function paths(input) {
  const found = await addresses(input, input.value.slice(0, input.value.lastIndexOf("/") + 1));
  if (found.choices.length) return found;
  const { choices, note } = await addresses(input, "");
  return { choices: choices.filter(({ label }) => label.startsWith(input.value)), note };
}

function plain(input, values) {
  const choices = [...new Set(values)].filter(Boolean).map((label) => ({ label, pick: () => (input.value = label) }));
  return { choices };
}

// A provider with no name of its own is called as its Secret is.
const nameOf = (input) => input.value || near(input, "secret_name")?.value;
const named = (rows) => async (input) => plain(input, [...typedIn(rows, "name").map(nameOf), ...(await known())[rows]]);

async function workloads(input) {
  const instance = near(input, "instance");
  const all = (await known()).workloads.filter((each) => !instance.value || each.instance === instance.value);
  const choices = all.map((each) => ({
    label: each.name,
    detail: `${each.kind} in ${each.namespace}, instance ${each.instance}`,
    pick() {
      [input.value, instance.value, near(input, "kind").value] = [each.name, each.instance, each.kind];
      // A pod reads only the Secrets of its own namespace.
      const namespaces = typedIn("providers", "namespace");
      if (namespaces.length === 1) fillIfEmpty(namespaces[0], each.namespace);
    },
  }));
  return { choices, note: all.length ? "" : "No workload has been applied here yet. Type its name." };
}

const ofWorkloads = (name) => async (input) => plain(input, (await known()).workloads.map((each) => each[name]));

offer({
  path: paths,
  key: (input) => addresses(input, near(input, "path").value),
  provider: named("providers"),
  secret: named("secrets"),
  instance: async (input) => plain(input, (await known()).instances),
  workload: workloads,
  kind: ofWorkloads("kind"),
  namespace: ofWorkloads("namespace"),
});
