package hdfs

import (
	"bytes"
	"cmp"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"skep/providers"
)

// fileKey encrypts and decrypts one file of an encryption zone.
type fileKey struct {
	block cipher.Block
	iv    []byte
}

// apply turns plain bytes at offset into stored ones, or back.
func (k *fileKey) apply(data []byte, offset int64) {
	low, carry := bits.Add64(binary.BigEndian.Uint64(k.iv[8:]), uint64(offset/aes.BlockSize), 0)
	counter := binary.BigEndian.AppendUint64(nil, binary.BigEndian.Uint64(k.iv)+carry)
	stream := cipher.NewCTR(k.block, binary.BigEndian.AppendUint64(counter, low))
	skipped := make([]byte, offset%aes.BlockSize)
	stream.XORKeyStream(skipped, skipped)
	stream.XORKeyStream(data, data)
}

// kmsURI matches kms://https@host1;host2:9600/kms.
var kmsURI = regexp.MustCompile(`^kms://(https?)@([^:/]+)(.*)$`)

// fileKey has the KMS decrypt a file's key. It is nil if the file has none.
func (s *Storage) fileKey(ctx context.Context, location string, file message) (*fileKey, error) {
	if !file.has("fileEncryptionInfo") {
		return nil, nil
	}
	info := file.child("fileEncryptionInfo")
	iv := info.get("iv").Bytes()
	if info.enum("suite") != "AES_CTR_NOPADDING" || len(iv) != aes.BlockSize {
		return nil, fmt.Errorf("%s is encrypted with a cipher other than AES: %w", location, providers.ErrUnsupported)
	}
	defaults, err := s.serverDefaults(ctx)
	if err != nil {
		return nil, err
	}
	provider := cmp.Or(defaults.child("serverDefaults").text("keyProviderUri"), s.options.KeyProvider)
	parts := kmsURI.FindStringSubmatch(provider)
	if parts == nil {
		return nil, fmt.Errorf("%s is in an encryption zone whose key provider %q is not a KMS: %w", location, provider, providers.ErrUnsupported)
	}
	var failures error
	for host := range strings.SplitSeq(parts[2], ";") {
		start := time.Now()
		key, err := s.decryptKey(ctx, parts[1]+"://"+host+strings.TrimSuffix(parts[3], "/"), info)
		providers.LogCall(host, "decrypt key", location, start, err)
		if err == nil {
			block, err := aes.NewCipher(key)
			return &fileKey{block, iv}, err
		}
		failures = errors.Join(failures, err)
	}
	return nil, fmt.Errorf("get the key of %s from the KMS: %w", location, failures)
}

func (s *Storage) newWebClient() (*http.Client, error) {
	transport := &http.Transport{IdleConnTimeout: time.Second * 20}
	var err error
	if s.options.TLS != nil {
		transport.TLSClientConfig, err = s.options.TLS()
	}
	return &http.Client{Transport: transport, Timeout: callTimeout}, err
}

func (s *Storage) decryptKey(ctx context.Context, kms string, info message) ([]byte, error) {
	web, err := s.web()
	if err != nil {
		return nil, err
	}
	body, _ := json.Marshal(map[string]any{"name": info.text("keyName"), "iv": info.get("iv").Bytes(), "material": info.get("key").Bytes()})
	address := kms + "/v1/keyversion/" + url.PathEscape(info.text("ezKeyVersionName")) + "/_eek?eek_op=decrypt"
	if s.options.Kerberos == nil {
		address += "&user.name=" + url.QueryEscape(s.options.User)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if s.options.Kerberos != nil {
		proof, err := s.options.Kerberos.Negotiate(ctx, "HTTP/_HOST", request.URL.Hostname())
		if err != nil {
			return nil, err
		}
		request.Header.Set("Authorization", proof)
	}
	response, err := web.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var reply struct {
		Material        string
		RemoteException struct{ Message string }
	}
	err = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&reply)
	switch {
	case response.StatusCode == http.StatusForbidden:
		return nil, fmt.Errorf("%s: %s: %w", kms, reply.RemoteException.Message, providers.ErrPermission)
	case response.StatusCode != http.StatusOK || err != nil:
		return nil, fmt.Errorf("%s answers %s %s", kms, response.Status, reply.RemoteException.Message)
	}
	return base64.RawURLEncoding.DecodeString(strings.TrimRight(reply.Material, "="))
}
