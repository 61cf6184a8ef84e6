/* How a model hears from tests/models/run, and answers it. */

/* Scenes and planted bugs are named in the environment, so one compilation serves them all. */
#define choose(name) c_code { name = getenv(#name) != NULL; }

/* A fault is a variable that stays 0, so that the verifier's report has its name. */
#define forbid(fault, condition) assert(fault || !(condition))
