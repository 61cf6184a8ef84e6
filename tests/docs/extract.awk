# awk -v folder=FOLDER -f extract.awk PAGE...
# Write each fenced block to FOLDER/PAGE.HEADING.LANGUAGE, with .2, .3 and so on after a repeated
# heading. C without a main() is a fragment: its statements go to .inc, and the functions that it
# defines to .functions.inc, for a test to include where each belongs.

function write_c(    part, number) {
	for (number = 1; number <= count; number++) {
		if (is_program)
			part = ".c"
		else if (lines[number] ~ /^static .*\)$/)
			part = ".functions.inc"
		else if (number == 1 || lines[number - 1] == "}")
			part = ".inc"
		printf "#line %d \"%s\"\n", first + number, FILENAME > (stem part)
		# As deep as the test's own statements, or its next would seem to belong to an `if`.
		print (part == ".inc" ? "\t" : "") lines[number] > (stem part)
	}
}

function write_block(    number, repeat) {
	stem = folder "/" page "." heading
	repeat = ++seen[stem, language]
	if (repeat > 1)
		stem = stem "." repeat
	if (language == "c")
		write_c()
	else if (language != "")
		for (number = 1; number <= count; number++)
			print lines[number] > (stem "." language)
}

FNR == 1 {
	page = FILENAME
	gsub(/.*\/|\.md$/, "", page)
}

/^ *```/ {
	if (is_inside)
		write_block()
	is_inside = !is_inside
	language = $1
	sub(/^`+/, "", language)
	first = FNR
	count = is_program = 0
	next
}

is_inside {
	lines[++count] = $0
	if (/^int main\(/)
		is_program = 1
	next
}

/^#+ / {
	heading = tolower($0)
	gsub(/[^a-z0-9]+/, "-", heading)
	gsub(/^-|-$/, "", heading)
}
