// SPDX-License-Identifier: MIT

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <time.h>

#include "link/broker/tls.h"

static const char *first_error(void)
{
	unsigned long error = ERR_peek_error();

	if (ERR_SYSTEM_ERROR(error))
		return strerror(ERR_GET_REASON(error));
	return ERR_reason_error_string(error) ?: "unknown error";
}

static bool cannot_use(struct trouble *trouble, const char *key, const char *path)
{
	return trouble_set(trouble, "credentials",
			   "cannot use %s (%s): %s must be a PEM file with no passphrase", path,
			   first_error(), key);
}

static int no_passphrase(char *out, int size, int writing, void *data)
{
	return -1;
}

static bool load_files(SSL_CTX *context, const struct broker_settings *settings,
		       struct trouble *trouble)
{
	const char *key = settings->key ?: settings->cert;

	SSL_CTX_set_default_passwd_cb(context, no_passphrase);
	if (!settings->ca)
		SSL_CTX_set_default_verify_paths(context);
	else if (!SSL_CTX_load_verify_file(context, settings->ca))
		return cannot_use(trouble, "ca", settings->ca);
	if (!settings->cert)
		return true;
	if (!SSL_CTX_use_certificate_chain_file(context, settings->cert))
		return cannot_use(trouble, "cert", settings->cert);
	if (!SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) ||
	    !SSL_CTX_check_private_key(context))
		return cannot_use(trouble, "key, which belongs to cert,", key);
	return true;
}

static void explain_certificate(long result, struct trouble *trouble)
{
	time_t now = time(NULL);
	char date[32];
	struct tm tm;

	strftime(date, sizeof(date), "%F %R UTC", gmtime_r(&now, &tm));
	if (result == X509_V_ERR_CERT_NOT_YET_VALID)
		trouble_set(
			trouble, "clock",
			"the clock says %s, before the broker's certificate begins: set the clock",
			date);
	else if (result == X509_V_ERR_CERT_HAS_EXPIRED)
		trouble_set(trouble, "certificate-expired",
			    "the broker's certificate has expired: renew it, if it really is %s",
			    date);
	else
		trouble_set(trouble, "certificate",
			    "the broker's certificate is not trusted (%s): check ca and broker",
			    X509_verify_cert_error_string(result));
}

void tls_explain(SSL *ssl, struct trouble *trouble)
{
	unsigned long error = ERR_peek_error();
	int socket_error = errno;

	if (SSL_get_verify_result(ssl) != X509_V_OK)
		explain_certificate(SSL_get_verify_result(ssl), trouble);
	if (!error || ERR_SYSTEM_ERROR(error))
		trouble_of_socket(trouble, socket_error);
	switch (ERR_GET_REASON(error)) {
	case SSL_R_UNEXPECTED_EOF_WHILE_READING:
		trouble_of_socket(trouble, 0);
		break;
	case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
		trouble_set(
			trouble, "certificate-expired",
			"the broker says that the client's certificate has expired: renew cert");
		break;
	case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
	case SSL_R_SSLV3_ALERT_CERTIFICATE_REVOKED:
	case SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN:
	case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
	case SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED:
		trouble_set(trouble, "login",
			    "the broker wants a certificate that it trusts (%s): check cert",
			    first_error());
		break;
	default:
		trouble_set(trouble, "tls",
			    "TLS has failed (%s): check that the broker has TLS on this port",
			    first_error());
	}
	ERR_clear_error();
}

static bool expect_host(SSL *ssl, const char *host)
{
	SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
	if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host))
		return true;
	ERR_clear_error();
	return SSL_set1_host(ssl, host) && SSL_set_tlsext_host_name(ssl, host);
}

SSL *tls_connect(int fd, const struct broker_settings *settings, struct trouble *trouble)
{
	SSL_CTX *context = vyoma_need(SSL_CTX_new(TLS_client_method()));
	SSL *ssl = load_files(context, settings, trouble) ? vyoma_need(SSL_new(context)) : NULL;

	SSL_CTX_free(context);
	if (!ssl)
		return NULL;
	SSL_set_verify(ssl, SSL_VERIFY_PEER, NULL);
	SSL_set_options(ssl, SSL_OP_NO_RENEGOTIATION);
	SSL_set_mode(ssl, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
	SSL_set_read_ahead(ssl, 1);
	if (SSL_set_min_proto_version(ssl, TLS1_2_VERSION) && expect_host(ssl, settings->host) &&
	    SSL_set_fd(ssl, fd) && SSL_connect(ssl) == 1)
		return ssl;
	tls_explain(ssl, trouble);
	SSL_free(ssl);
	return NULL;
}
