/** A queue that stays fast when long, as Array's `shift` does not. */
export class Fifo<Item> {
  #front: Item[] = []; // reversed
  #back: Item[] = [];

  get length(): number {
    return this.#front.length + this.#back.length;
  }

  push(item: Item): void {
    this.#back.push(item);
  }

  peek(): Item | undefined {
    return this.#front.at(-1) ?? this.#back[0];
  }

  shift(): Item | undefined {
    if (!this.#front.length) [this.#front, this.#back] = [this.#back.reverse(), this.#front];
    return this.#front.pop();
  }

  *drain(): Generator<Item> {
    while (this.length) yield this.shift() as Item;
  }
}
