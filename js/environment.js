// Linked into the C tests and benchmarks, so that getenv under node sees the real environment.
Module.preRun = () => Object.assign(ENV, process.env);
