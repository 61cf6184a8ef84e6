/* Any bytes become harmless text, and come back from it and from JSON. */
#include "fuzz.h"
#include "text.h"

static GString *unescape(const char *text)
{
	GString *bytes = g_string_new("");

	for (; *text; text++) {
		if (*text != '\\') {
			g_string_append_c(bytes, *text);
		} else if (*++text == 'x') {
			g_string_append_c(bytes, (char)(g_ascii_xdigit_value(text[1]) * 16 +
							g_ascii_xdigit_value(text[2])));
			text += 2;
		} else {
			g_string_append_c(bytes, *text == 'n' ? '\n' : *text == 't' ? '\t' : '\r');
		}
	}
	return bytes;
}

static void check_escaping(const char *bytes, size_t size)
{
	g_autofree char *text = text_escape(bytes, size);
	g_autofree char *twice = text_escape(text, strlen(text));

	require(g_utf8_validate(text, -1, NULL) && strcmp(text, twice) == 0);
	for (const char *at = text; *at; at = g_utf8_next_char(at))
		require(!g_unichar_iscntrl(g_utf8_get_char(at)));
	/* A backslash stands for itself, so only text without one can be read back. */
	if (!memchr(bytes, '\\', size)) {
		g_autoptr(GString) back = unescape(text);

		require(back->len == size && memcmp(back->str, bytes, size) == 0);
	}
}

static void check_json(const char *bytes, size_t size)
{
	json_auto_t *object = json_object(), *copy = json_object();
	g_autoptr(GBytes) given = g_bytes_new(bytes, size), back = NULL;

	text_set(object, "name", bytes, size);
	text_copy(copy, object, "name");
	back = text_get(copy, "name");
	require(back && g_bytes_equal(back, given) && text_equal(object, copy, "name"));
}

/* Whatever passes for base64 is the one encoding of its bytes. */
static void check_base64(const char *text, size_t size)
{
	json_auto_t *object = json_pack("{ss%}", "name_base64", text, size);
	g_autoptr(GBytes) bytes = text_get(object, "name");
	g_autofree char *again = NULL;

	if (!bytes)
		return;
	again = g_base64_encode(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
	require(strlen(again) == size && memcmp(again, text, size) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	check_escaping((const char *)data, size);
	check_json((const char *)data, size);
	check_base64((const char *)data, size);
	return 0;
}
