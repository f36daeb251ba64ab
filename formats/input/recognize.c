#include "formats/input/recognize.h"

#include "formats/input/unsupported.h"

/* They are tried in this order. Text accepts nearly anything, so it comes last. */
static const struct input_format *const formats[] = { &dat_format, &perf_format, &perfetto_format,
						      &text_format };

struct error *file_head_read(struct file_head *head, const struct source *source)
{
	head->size = MIN(source->size, HEAD_SIZE);
	return source_read(source, 0, head->bytes, head->size);
}

struct error *recognize_file(const struct file_head *head, struct file_kind *ret)
{
	struct file_kind kind = { NULL, &text_format };

	for (size_t i = 0; i < COUNT_OF(formats) && kind.format == &text_format; i++) {
		if (formats[i]->recognize(head->bytes, head->size))
			kind.format = formats[i];
	}
	if (kind.format == &text_format)
		kind.wrapper = wrapper_recognize(head->bytes, head->size);
	else if (terminal_wrapper.recognize(head->bytes, head->size))
		kind.wrapper = &terminal_wrapper;
	*ret = kind;
	if (!head->size)
		return error_new("the file is empty");
	return file_kind_is_text(kind) ? refuse_unsupported_file(head->bytes, head->size) : NULL;
}
