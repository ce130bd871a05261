// RemNote's template gives the entry point two names. This is the one for a sandboxed frame.
import "./index.js";
