/** The switch between light and dark. Until it is used, the page follows the system. */
import { button } from "./dom.js";
import { Store, keptStore } from "./store.js";

const systemDark = matchMedia("(prefers-color-scheme: dark)");
const chosenTheme = keptStore("theme", (text) => (/^(dark|light)$/.test(text) ? text : ""), String);

/** Whatever is drawn on a canvas follows this. */
export const isDark = new Store(systemDark.matches);

export function themeButton() {
  const toggle = button("", () => chosenTheme.set(isDark.value ? "light" : "dark"), "theme");
  const update = () =>
    isDark.set(chosenTheme.value ? chosenTheme.value === "dark" : systemDark.matches);
  systemDark.addEventListener("change", update);
  chosenTheme.follow(update);
  isDark.follow(() => {
    document.documentElement.dataset.theme = isDark.value ? "dark" : "light";
    toggle.textContent = isDark.value ? "Light theme" : "Dark theme";
  });
  return toggle;
}
