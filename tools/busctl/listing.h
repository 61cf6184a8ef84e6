/* The arguments of the commands that only print a listing. */
#ifndef BUSCTL_LISTING_H
#define BUSCTL_LISTING_H

/* Returns whether --json was given. `purpose` is the text of --help. */
bool parse_listing(int argc, char **argv, const char *purpose);

/* The same for one with a single format. */
void parse_bare(int argc, char **argv, const char *purpose);

#endif
