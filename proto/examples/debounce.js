#!/usr/bin/env node
// Debounces: scheduling a name again replaces its timer, so three changes give one rebuild.
"use strict";

const net = require("net");
const readline = require("readline");

/** @typedef {{ok?: boolean, message?: string, event?: string, data?: unknown}} Message */

const socket = net.connect(process.env.TQD_SOCKET || "/run/tqd.sock");

/** @param {string} file */
function changed(file) {
  const request = { op: "schedule", name: "rebuild", after: "500ms", data: file };
  socket.write(JSON.stringify(request) + "\n");
}

/** @param {string} line */
function receive(line) {
  const message = /** @type {Message} */ (JSON.parse(line));
  if (message.ok === false) throw new Error(message.message);
  if (message.event === "expired") {
    console.log("rebuild after", message.data);
    process.exitCode = 0;
    socket.end();
  }
}

process.exitCode = 1; // unless the expiry comes before the connection ends
readline.createInterface({ input: socket }).on("line", receive);
["a.c", "b.c", "c.c"].forEach(changed);
