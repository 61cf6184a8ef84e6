#include "text.h"

#include <inttypes.h>

/* Controls, and the characters that break a line or reorder the rest of it. */
static bool is_unsafe(gunichar character)
{
	return !g_unichar_validate(character) || g_unichar_iscntrl(character) ||
	       (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

char *text_escape(const char *bytes, size_t size)
{
	GString *text = g_string_sized_new(size);

	for (const char *at = bytes, *end = bytes + size; at < end;) {
		if (!is_unsafe(g_utf8_get_char_validated(at, end - at))) {
			const char *next = g_utf8_next_char(at);

			g_string_append_len(text, at, next - at);
			at = next;
		} else if (*at == '\n' || *at == '\t' || *at == '\r') {
			g_string_append(text, *at == '\n' ? "\\n" : *at == '\t' ? "\\t" : "\\r");
			at++;
		} else {
			g_string_append_printf(text, "\\x%02x", (unsigned char)*at++);
		}
	}
	return g_string_free(text, FALSE);
}

void text_set(json_t *object, const char *key, const char *bytes, size_t size)
{
	json_t *string = json_stringn(bytes, size);

	if (string) {
		json_object_set_new(object, key, string);
	} else {
		g_autofree char *encoded_key = g_strconcat(key, "_base64", NULL);
		g_autofree char *encoded = g_base64_encode((const guchar *)bytes, size);

		json_object_set_new(object, encoded_key, json_string(encoded));
	}
}

GBytes *text_get(const json_t *object, const char *key)
{
	g_autofree char *encoded_key = g_strconcat(key, "_base64", NULL), *again = NULL;
	const json_t *plain = json_object_get(object, key);
	const json_t *encoded = json_object_get(object, encoded_key);
	g_autofree guchar *decoded = NULL;
	gsize size;

	if (json_is_string(plain) && !encoded)
		return g_bytes_new(json_string_value(plain), json_string_length(plain));
	if (plain || !json_is_string(encoded))
		return NULL;
	decoded = g_base64_decode(json_string_value(encoded), &size);
	/* GLib skips what is not base64, which would change the message silently. */
	again = g_base64_encode(decoded, size);
	if (strlen(again) != json_string_length(encoded) ||
	    strcmp(again, json_string_value(encoded)) != 0)
		return NULL;
	return g_bytes_new_take(g_steal_pointer(&decoded), size);
}

char *text_shown(const json_t *object, const char *key)
{
	g_autoptr(GBytes) bytes = text_get(object, key);

	if (!bytes)
		return NULL;
	return g_bytes_get_size(bytes)
		       ? text_escape(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes))
		       : g_strdup("");
}

void text_copy(json_t *to, const json_t *from, const char *key)
{
	g_autofree char *encoded_key = g_strconcat(key, "_base64", NULL);

	json_object_set(to, key, json_object_get(from, key));
	json_object_set(to, encoded_key, json_object_get(from, encoded_key));
}

bool text_equal(const json_t *one, const json_t *other, const char *key)
{
	g_autofree char *encoded_key = g_strconcat(key, "_base64", NULL);

	return json_equal(json_object_get(one, key), json_object_get(other, key)) ||
	       json_equal(json_object_get(one, encoded_key), json_object_get(other, encoded_key));
}

char *text_client(const json_t *row)
{
	g_autofree char *label = text_shown(row, "label");
	bool dead = g_strcmp0(text_string(row, "state"), "orphaned") == 0;

	return g_strdup_printf("client %s (\"%s\", pid %" JSON_INTEGER_FORMAT "%s)",
			       text_string(row, "client"), label ? label : "",
			       text_integer(row, "pid"),
			       dead                        ? ", dead"
			       : text_flag(row, "stopped") ? ", stopped"
							   : "");
}

json_t *text_id(uint64_t id)
{
	return json_sprintf("%" PRIu64, id);
}
