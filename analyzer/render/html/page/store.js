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
