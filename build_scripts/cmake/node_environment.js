// Gives getenv() the variables of node's process.
Module.preRun = () => Object.assign(ENV, process.env);
