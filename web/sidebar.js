// The shopper's favourite genres, and the chats that this browser has seen.

import { fromTemplate } from "./turn.js";

const MOST_CHATS = 30;
const FIRST_CHAT = "default"; // The server's own default, so a new device opens on the same history.

export class Genres {
  #chosen = [];
  #buttons;

  /** `save(genres)` resolves to what the server now holds, or to nothing if it failed. */
  constructor(container, names, save) {
    this.#buttons = names.map((name) => {
      const button = Object.assign(fromTemplate("genre"), { value: name, textContent: name });
      button.onclick = async () => {
        const before = this.#chosen;
        const others = before.filter((genre) => genre.toLowerCase() !== name);
        const wanted = others.length < before.length ? others : [...others, name];
        this.show(wanted);
        const saved = await save(wanted);
        if (this.#chosen === wanted) this.show(saved ?? before);
      };
      return button;
    });
    container.replaceChildren(...this.#buttons);
  }

  show(chosen) {
    this.#chosen = chosen;
    for (const button of this.#buttons) {
      const rank = chosen.findIndex((genre) => genre.toLowerCase() === button.value) + 1;
      button.disabled = false;
      button.dataset.rank = rank;
      button.setAttribute("aria-pressed", rank > 0);
    }
  }
}

/** The protocol has no list of conversations, so their ids are kept in the browser. */
export class Chats {
  #list;
  #key;
  #open;
  #saved = { current: FIRST_CHAT, chats: [] };

  constructor(list, shopper, open) {
    this.#list = list;
    this.#key = `mangaassist.chats.${shopper}`;
    this.#open = open;
    this.#change(() => {});
    this.current = this.#saved.current;
    this.#draw();
  }

  select(id) {
    this.current = id;
    this.#change((saved) => (saved.current = id));
  }

  /** Put the current chat on top, named by its first message. */
  used(text) {
    this.#change((saved) => {
      const chat = saved.chats.find(({ id }) => id === this.current) ?? { id: this.current, name: text.slice(0, 80) };
      saved.chats = [chat, ...saved.chats.filter((other) => other !== chat)].slice(0, MOST_CHATS);
    });
  }

  clear() {
    this.current = FIRST_CHAT;
    this.#change((saved) => Object.assign(saved, { current: FIRST_CHAT, chats: [] }));
  }

  /** It reads first, since another tab may have written. With storage off, the list lasts for this page. */
  #change(edit) {
    quietly(() => {
      const stored = JSON.parse(localStorage.getItem(this.#key));
      if (Array.isArray(stored?.chats)) this.#saved = stored;
    });
    edit(this.#saved);
    quietly(() => localStorage.setItem(this.#key, JSON.stringify(this.#saved)));
    this.#draw();
  }

  #draw() {
    const items = this.#saved.chats.map(({ id, name }) => {
      const item = fromTemplate("chat");
      Object.assign(item.firstElementChild, { textContent: name, onclick: () => this.#open(id) });
      item.firstElementChild.setAttribute("aria-current", id === this.current);
      return item;
    });
    this.#list.replaceChildren(...items);
  }
}

function quietly(useStorage) {
  try {
    useStorage();
  } catch (error) {
    if (!(error instanceof DOMException || error instanceof SyntaxError)) throw error;
  }
}
