/** A value that several parts of the page follow. */

/** @template Value */
export class Store {
  /** @type {(() => void)[]} */
  #followers = [];

  /** @param {Value} value */
  constructor(value) {
    this.value = value;
  }

  /** @param {Value} value */
  set(value) {
    this.value = value;
    for (const follower of this.#followers) follower();
  }

  /**
   * Calls `follower` now, and after each change of this store or of the others.
   * @param {() => void} follower
   * @param {...Store<unknown>} others
   */
  follow(follower, ...others) {
    for (const store of [this, ...others]) store.#followers.push(follower);
    follower();
  }
}

/**
 * A store whose value is kept after the "#" of the page's address, for a reload or a link.
 * @template Value
 * @param {string} key
 * @param {(text: string) => Value} parse gets "" if nothing was kept, and must expect any text
 * @param {(value: Value) => string} format gives "" to keep nothing
 * @returns {Store<Value>}
 */
export function keptStore(key, parse, format) {
  const kept = () => new URLSearchParams(location.hash.slice(1));
  const store = new Store(parse(kept().get(key) ?? ""));
  addEventListener("hashchange", () => store.set(parse(kept().get(key) ?? "")));
  store.follow(() => {
    const [all, text] = [kept(), format(store.value)];
    if (text === (all.get(key) ?? "")) return;
    if (text) all.set(key, text);
    else all.delete(key);
    try {
      history.replaceState(null, "", `#${all}`);
    } catch {
      // A sandboxed frame may refuse. The page then works, but forgets.
    }
  });
  return store;
}
