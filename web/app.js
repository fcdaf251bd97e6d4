// The page: sign in, connect, and join the client to the views.

import { createAuth, subjectOf } from "./auth.js";
import { ChatClient, ChatError, newId } from "./client.js";
import { Chats, Genres } from "./sidebar.js";
import { TurnView } from "./turn.js";

const STATUS = { connecting: "Connecting…", online: "Online", offline: "Reconnecting…", "signed-out": "Signed out" };
const IME_KEY = 229;
const $ = (id) => document.getElementById(id);

let client, chats, genres;
let shown = { running: new Set(), ids: new Set() }; // The open chat. Each opening makes a new one.

function notify(message) {
  $("notice").textContent = message;
}

/** A request's answer, or nothing once the shopper has been told why not. */
async function attempt(request) {
  try {
    const answer = await request;
    notify("");
    return answer;
  } catch (error) {
    if (!(error instanceof ChatError)) throw error;
    notify(error.message);
  }
}

function showStatus(status) {
  document.body.dataset.status = status;
  $("status").textContent = STATUS[status];
}

function showButtons() {
  const busy = shown.running.size > 0;
  const focused = [$("send"), $("stop")].includes(document.activeElement);
  $("send").hidden = busy;
  $("stop").hidden = !busy;
  if (focused) $(busy ? "stop" : "message").focus();
}

function showMenu(open) {
  $("menu").setAttribute("aria-expanded", open);
  document.body.classList.toggle("menu-open", open);
}

/** Follow the reply down the page, unless the shopper has scrolled up to read. */
function keepingEnd(change) {
  const view = $("scroller");
  const atEnd = view.scrollHeight - view.scrollTop - view.clientHeight < 80;
  change();
  if (atEnd) view.scrollTop = view.scrollHeight;
}

/** `answer` is a finished reply from the history; `reply` is one that is on its way. */
function turn(id, question, { answer, reply }) {
  const chat = shown;
  const conversation = chats.current;
  const view = new TurnView(question, {
    rate: (helpful) => attempt(client.feedback(id, helpful)),
    retry() {
      $("message").focus();
      if (reply) client.retry(reply);
      else follow((reply = client.chat(question, { conversation, id })));
    },
  });
  function follow() {
    const update = () => {
      const ended = reply.done || reply.error;
      chat.running[ended ? "delete" : "add"](reply);
      if (chat !== shown) return;
      keepingEnd(() => view.show(reply));
      showButtons();
      // A screen reader gets the reply once and whole, not token by token.
      if (ended) $("announcer").textContent = reply.error?.message ?? reply.text;
    };
    reply.addEventListener("change", update);
    update();
  }
  if (reply) follow();
  else view.show(answer ? { text: answer.text, done: answer } : { error: { message: "This got no reply." } });
  chat.ids.add(id);
  return view.element;
}

async function loadHistory(next) {
  const chat = shown;
  const conversation = chats.current;
  $("earlier").disabled = true;
  const page = await attempt(client.history(conversation, next));
  if (chat !== shown) return;
  Object.assign($("earlier"), { disabled: false, hidden: page && !page.next });
  $("earlier").onclick = () => loadHistory(page ? page.next : next);
  if (!page) return;

  const questions = page.messages.filter(({ id, role }) => role === "user" && !chat.ids.has(id));
  const turns = questions.map(({ id, text }) => {
    const answer = page.messages.find((message) => message.id === id && message.role === "assistant");
    const mayBeRunning = !answer && !next && id === page.messages.at(-1).id;
    return turn(id, text, { answer, reply: mayBeRunning && client.resume(id, text, { conversation }) });
  });
  const view = $("scroller");
  const fromEnd = view.scrollHeight - view.scrollTop;
  $("turns").prepend(...turns);
  view.scrollTop = view.scrollHeight - fromEnd;
  if (questions.length && !next) chats.used(questions[0].text);
}

function openChat(id) {
  chats.select(id);
  shown = { running: new Set(), ids: new Set() };
  $("turns").replaceChildren();
  $("earlier").hidden = true;
  showMenu(false);
  showButtons();
  // On a phone, focus would bring up the keyboard over the chat.
  if (matchMedia("(pointer: fine)").matches) $("message").focus();
  loadHistory();
}

function send(text) {
  if (!text.trim() || shown.running.size) return false;
  const reply = client.chat(text.trim(), { conversation: chats.current });
  $("turns").append(turn(reply.message.id, reply.message.text, { reply }));
  $("scroller").scrollTop = $("scroller").scrollHeight;
  chats.used(reply.message.text);
  return true;
}

function stop() {
  for (const reply of shown.running) client.cancel(reply);
}

async function forget() {
  if (!confirm("Delete all your chats and preferences? This cannot be undone.")) return;
  if (!(await attempt(client.forget()))) return;
  chats.clear();
  genres.show([]);
  openChat(chats.current);
  $("announcer").textContent = "Your chats and preferences are deleted.";
}

function listen() {
  $("composer").onsubmit = (event) => {
    event.preventDefault();
    if (send($("message").value)) $("message").value = "";
  };
  $("message").onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || composing(event)) return;
    event.preventDefault();
    $("composer").requestSubmit();
  };
  document.onkeydown = (event) => {
    if (event.key !== "Escape" || composing(event)) return;
    if (!document.body.classList.contains("menu-open")) return stop();
    showMenu(false);
    $("menu").focus();
  };
  for (const example of $("examples").children) {
    example.onclick = () => send(example.textContent) && $("stop").focus();
  }
  $("stop").onclick = stop;
  $("menu").onclick = () => showMenu(!document.body.classList.contains("menu-open"));
  $("new").onclick = () => openChat(newId());
  $("forget").onclick = forget;
}

/** Enter and Escape belong to an input method while it is open. Safari closes it just before the key. */
function composing(event) {
  return event.isComposing || event.keyCode === IME_KEY;
}

async function start() {
  const response = await fetch("config.json");
  if (!response.ok) throw new Error("The page's config.json is missing.");
  const config = await response.json();
  const auth = createAuth(config.auth);
  Object.assign($("sign-in"), { hidden: !auth.signIn, onclick: () => auth.signIn() });
  Object.assign($("sign-out"), { hidden: !auth.signOut, onclick: () => auth.signOut() });
  await auth.finishSignIn();
  const token = await auth.token();
  if (!token) return showStatus("signed-out");

  client = new ChatClient({ url: config.websocket_url, getToken: (need) => auth.token(need) });
  client.addEventListener("status", () => showStatus(client.status));
  chats = new Chats($("chats"), subjectOf(token), openChat);
  genres = new Genres($("genres"), config.genres, (chosen) => attempt(client.preferences(chosen)));
  listen();
  showStatus(client.status);
  openChat(chats.current);
  // Buttons that were enabled without the stored list would overwrite it, so this asks until it has it.
  while (!["signed-out", "closed"].includes(client.status)) {
    const chosen = await attempt(client.preferences());
    if (chosen) return genres.show(chosen);
    await new Promise((resolve) => setTimeout(resolve, 5000));
  }
}

start().catch((error) => {
  showStatus("signed-out");
  notify(error instanceof TypeError ? "The store cannot be reached. Reload the page to try again." : error.message);
});
