// JSON that reads back as what was written. JSON.stringify turns NaN into null and a Map into {},
// and JSON.parse rounds large integers.

import { randomUUID } from "node:crypto";

const MAX_DEPTH = 500;

function refuse(what: string): never {
  throw new TypeError(`JSON cannot hold ${what}`);
}

/** Most strings need no escapes, and testing for that is faster than JSON.stringify. */
function quote(text: string): string {
  return /[^ !#-[\]-\ud7ff]/.test(text) ? JSON.stringify(text) : `"${text}"`;
}

function numberText(value: number): string {
  if (Number.isSafeInteger(value)) return Object.is(value, -0) ? "-0" : String(value);
  if (!Number.isFinite(value)) refuse(String(value));
  // Without an exponent, a large one would come back as a bigint.
  return Number.isInteger(value) ? value.toExponential() : String(value);
}

/** Not compared with Object.prototype: test runners such as Jest have one of their own. */
function isPlainObject(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

function objectText(value: object, depth: number): string {
  if (depth > MAX_DEPTH) refuse("a value that contains itself");
  if (Array.isArray(value)) {
    let text = "";
    for (const item of value) text += (text && ",") + stringify(item, depth + 1);
    return `[${text}]`;
  }
  if (!isPlainObject(value))
    refuse(`a ${value.constructor.name}, which would come back as something else`);
  return `{${members(value, "", depth)}}`;
}

/** Appends an object's members to `text`, which holds earlier ones or is empty. */
export function members(value: object, text: string, depth = 0): string {
  for (const key of Object.keys(value)) {
    const item = (value as Record<string, unknown>)[key];
    if (item !== undefined) text += `${text && ","}${quote(key)}:${stringify(item, depth + 1)}`;
  }
  return text;
}

export function stringify(value: unknown, depth = 0): string {
  switch (typeof value) {
    case "string":
      return quote(value);
    case "number":
      return numberText(value);
    case "boolean":
    case "bigint":
      return String(value);
    case "object":
      return value === null ? "null" : objectText(value, depth);
    default:
      return refuse(value === undefined ? "undefined" : `a ${typeof value}`);
  }
}

/** Whether JSON.stringify gives the same text as `stringify`. */
function isOrdinary(value: unknown, depth: number): boolean {
  if (typeof value === "string" || typeof value === "boolean" || value === null) return true;
  if (typeof value === "number")
    return Math.abs(value) <= Number.MAX_SAFE_INTEGER && !Object.is(value, -0);
  if (typeof value !== "object" || depth > MAX_DEPTH || "toJSON" in value) return false;
  if (Array.isArray(value)) {
    for (const item of value) if (!isOrdinary(item, depth + 1)) return false;
    return true;
  }
  if (!isPlainObject(value)) return false;
  for (const key in value)
    if (!isOrdinary((value as Record<string, unknown>)[key], depth + 1)) return false;
  return true;
}

/** As `stringify`, but in one piece where it can: many texts in pieces keep the collector busy. */
export function stringifyToKeep(value: unknown): string {
  return isOrdinary(value, 0) ? JSON.stringify(value) : stringify(value);
}

/** Looking at the parsed values is several times faster than searching the text for digits. */
function hasLargeNumber(value: unknown): boolean {
  if (typeof value === "number") return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  if (typeof value !== "object" || value === null) return false;
  if (Array.isArray(value)) return value.some(hasLargeNumber);
  for (const key in value) if (hasLargeNumber((value as Record<string, unknown>)[key])) return true;
  return false;
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** An integer that a number cannot hold exactly becomes a bigint. */
export function parse(text: string): unknown {
  const parsed: unknown = JSON.parse(text);
  if (!hasLargeNumber(parsed)) return parsed;
  // Node 20 does not show a reviver the source, so such integers travel as marked strings.
  const mark = randomUUID();
  const marked = text.replace(STRING_OR_NUMBER, token =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${mark}${token}"` : token,
  );
  return JSON.parse(marked, (_, value: unknown) =>
    typeof value === "string" && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value,
  );
}
