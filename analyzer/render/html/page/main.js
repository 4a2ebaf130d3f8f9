/** Reads the data, and builds the page that it is for. */
/** @import { Diff, Report } from "./types.js" */
import { diffPage } from "./diff.js";
import { refill } from "./dom.js";
import { reportPage } from "./report.js";

/** @type {Report | Diff} */
const pageData = JSON.parse(document.getElementById("data")?.textContent ?? "");

refill(
  document.getElementsByTagName("main")[0],
  ...(pageData.command === "diff" ? diffPage(pageData) : reportPage(pageData)),
);
