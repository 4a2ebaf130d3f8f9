/** The pages as a reader uses them. All the tests share one browser. */
import "./report_tests.js";
import "./diff_tests.js";
import { closeBrowserAtEnd } from "./harness.js";

closeBrowserAtEnd();
