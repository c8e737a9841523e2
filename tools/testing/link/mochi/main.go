// SPDX-License-Identifier: MIT

// Runs Mochi MQTT for the link's tests, set up as Mosquitto is: on loopback, with client
// certificates, with each client kept under its own name, and with its state in the current folder.
// It adds each reading that it accepts to ../heard, since a subscriber cannot stand witness: after
// a restart, Mochi fails on the messages that it had kept for one.
//
//	mochi PORT CERTIFICATE-FOLDER
package main

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	mqtt "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/hooks/storage/bolt"
	"github.com/mochi-mqtt/server/v2/listeners"
	"github.com/mochi-mqtt/server/v2/packets"
	"go.etcd.io/bbolt"
)

type rule struct {
	mqtt.HookBase
	heard *os.File
}

func (*rule) ID() string { return "rule" }

func (*rule) Provides(event byte) bool {
	return event == mqtt.OnConnectAuthenticate || event == mqtt.OnACLCheck ||
		event == mqtt.OnSessionEstablished || event == mqtt.OnPublished
}

// Mochi 2.7.9 never gets back its quota for a message that has waited for Receive Maximum, and so
// stops sending after a burst. A maximum of 0 turns its flow control off.
func (*rule) OnSessionEstablished(client *mqtt.Client, _ packets.Packet) {
	client.State.Inflight.ResetSendQuota(0)
}

// The handshake has checked the certificate, whose name becomes the user's.
func (*rule) OnConnectAuthenticate(client *mqtt.Client, _ packets.Packet) bool {
	certificate := client.Net.Conn.(*tls.Conn).ConnectionState().PeerCertificates[0]
	client.Properties.Username = []byte(certificate.Subject.CommonName)
	return true
}

func (*rule) OnACLCheck(client *mqtt.Client, topic string, write bool) bool {
	user := string(client.Properties.Username)
	return !write || strings.HasPrefix(topic, "vyoma/"+user+"/") ||
		user == "operator" && strings.HasPrefix(topic, "vyoma/$fleet/")
}

func (r *rule) OnPublished(_ *mqtt.Client, packet packets.Packet) {
	if len(packet.Properties.User) == 0 {
		return
	}
	line := packet.TopicName + " " + string(packet.Payload)
	for _, property := range packet.Properties.User {
		line += " " + property.Key + ":" + property.Val
	}
	_, err := fmt.Fprintln(r.heard, line)
	check(err)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func tlsConfig(folder string) *tls.Config {
	own, err := tls.LoadX509KeyPair(folder+"/broker.crt", folder+"/broker.key")
	check(err)
	authority, err := os.ReadFile(folder + "/ca.crt")
	check(err)
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(authority)
	return &tls.Config{
		Certificates: []tls.Certificate{own},
		ClientCAs:    pool,
		ClientAuth:   tls.RequireAndVerifyClientCert,
	}
}

func main() {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)

	capabilities := mqtt.NewDefaultServerCapabilities()
	capabilities.MaximumInflight = 65000
	capabilities.MaximumClientWritesPending = 65000
	server := mqtt.New(&mqtt.Options{Capabilities: capabilities})
	heard, err := os.OpenFile("../heard", os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	check(err)
	check(server.AddHook(&rule{heard: heard}, nil))
	check(server.AddHook(new(bolt.Hook), &bolt.Options{
		Path:    "state",
		Options: &bbolt.Options{NoSync: true},
	}))
	check(server.AddListener(listeners.NewTCP(listeners.Config{
		ID:        "tls",
		Address:   "127.0.0.1:" + os.Args[1],
		TLSConfig: tlsConfig(os.Args[2]),
	})))
	check(server.Serve())
	<-stop
	check(server.Close())
}
