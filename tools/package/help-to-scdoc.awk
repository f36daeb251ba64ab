# Turns the text of --help into scdoc. A line such as "Options:" starts a section. In a section, an
# indented line is a term, and what follows two spaces or stands deeper below it is its meaning.

function escaped(text) {
	gsub(/[\\*_]/, "\\\\&", text)
	sub(/^([-.#;|:]|\[)/, "\\\\&", text)
	sub(/\+\+$/, "+\\+", text)
	return text
}

function heading(title) {
	printf "\n# %s\n\n", toupper(title)
	section = title
	in_list = 0
}

{
	depth = match($0, /[^ ]/) - 1
	text = substr($0, depth + 1)
}

/^[Uu]sage: / {
	heading("Synopsis")
	text = substr(text, length("Usage: ") + 1)
}

depth < 0 {
	if (section != "Synopsis")
		print ""
	else
		section = ""
	in_list = 0
	next
}

section == "Synopsis" {
	printf "%s\n\n", escaped(text)
	next
}

depth == 0 && match(text, /^[A-Z][a-z ]*/) && /:$/ {
	title = substr(text, 1, RLENGTH)
	remark = substr(text, RLENGTH + 1)
	sub(/ $/, "", title)
	heading(title)
	if (remark != ":")
		printf "%s\n\n", escaped(text)
	next
}

section == "" {
	heading("Description")
}

depth == 0 {
	if (in_list)
		print ""
	in_list = 0
	print escaped(text)
	next
}

# An option without a letter is indented to line up with the long names of the others.
in_list && depth > 2 && !(depth == 6 && text ~ /^--/) {
	print "\t" escaped(text)
	next
}

{
	gap = index(text, "  ")
	meaning = gap ? substr(text, gap) : ""
	sub(/^ */, "", meaning)
	printf "\n*%s*\n", escaped(gap ? substr(text, 1, gap - 1) : text)
	if (gap)
		print "\t" escaped(meaning)
	in_list = 1
}
