/** The switch between light and dark. Until it is used, the page follows the system. */
import { button } from "./dom.js";
import { Store } from "./store.js";

const systemDark = matchMedia("(prefers-color-scheme: dark)");

/** Whatever is drawn on a canvas follows this. */
export const isDark = new Store(systemDark.matches);

export function themeButton() {
  const toggle = button("", () => isDark.set(!isDark.value), "theme");
  systemDark.addEventListener("change", () => isDark.set(systemDark.matches));
  isDark.follow(() => {
    document.documentElement.dataset.theme = isDark.value ? "dark" : "light";
    toggle.textContent = isDark.value ? "Light theme" : "Dark theme";
  });
  return toggle;
}
