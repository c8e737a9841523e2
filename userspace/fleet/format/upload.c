// SPDX-License-Identifier: MIT

#include "fleet/format/upload.h"

char *upload_write(const struct upload *upload)
{
	return object_write(json_pack("{s:s,s:i,s:i}", "package", upload->package, "pieces",
				      upload->pieces, "sent", upload->sent));
}

int upload_parse(struct upload *upload, const char *text, size_t len)
{
	uint32_t most = vyoma_fleet_pieces(VYOMA_FLEET_FILE_MAX);
	json_auto_t *object = NULL;
	int err = object_parse(&object, text, len);

	err = err ?: field_text(upload->package, sizeof(upload->package), object, "package");
	err = err ?: field_number(&upload->pieces, most, object, "pieces");
	return err ?: field_number(&upload->sent, upload->pieces, object, "sent");
}
