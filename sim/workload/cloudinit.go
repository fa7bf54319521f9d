package workload

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
)

type role int

const (
	worker role = iota
	initControlPlane
	joinControlPlane
)

// kubeadmSetup is what a guest's cloud-init data tells kubeadm to do.
type kubeadmSetup struct {
	role     role
	endpoint string
	taints   []corev1.Taint
	// ca and etcdCA are given to control-plane guests.
	ca, etcdCA Authority
	// clusterConfiguration is given to the first guest, and token to all others.
	clusterConfiguration, token string
	addons                      addons
}

// kubeadmDocument holds the fields that matter here of ClusterConfiguration,
// InitConfiguration and JoinConfiguration, which are alike in v1beta3 and v1beta4.
type kubeadmDocument struct {
	Kind                 string `json:"kind"`
	ControlPlaneEndpoint string `json:"controlPlaneEndpoint"`
	addons               `json:",inline"`
	ControlPlane         *struct{} `json:"controlPlane"`
	NodeRegistration     struct {
		Taints []corev1.Taint `json:"taints"`
	} `json:"nodeRegistration"`
	Discovery struct {
		BootstrapToken struct {
			APIServerEndpoint string `json:"apiServerEndpoint"`
			Token             string `json:"token"`
		} `json:"bootstrapToken"`
	} `json:"discovery"`
}

func readCloudInit(data []byte) (kubeadmSetup, error) {
	var config struct {
		Files []struct {
			Path    string `json:"path"`
			Content string `json:"content"`
		} `json:"write_files"`
	}
	if err := yaml.Unmarshal(data, &config); err != nil {
		return kubeadmSetup{}, fmt.Errorf("the user data is not cloud-config: %w", err)
	}
	files := map[string]string{}
	for _, file := range config.Files {
		files[file.Path] = file.Content
	}
	authority := func(stem string) Authority {
		return Authority{Cert: []byte(files[stem+".crt"]), Key: []byte(files[stem+".key"])}
	}
	setup := kubeadmSetup{ca: authority("/etc/kubernetes/pki/ca"), etcdCA: authority("/etc/kubernetes/pki/etcd/ca")}
	for _, path := range []string{"/run/kubeadm/kubeadm.yaml", "/run/kubeadm/kubeadm-join-config.yaml"} {
		if err := setup.read(files[path]); err != nil {
			return kubeadmSetup{}, fmt.Errorf("%s in the user data: %w", path, err)
		}
	}
	if setup.endpoint == "" {
		return kubeadmSetup{}, errors.New("the user data holds no kubeadm configuration with a control-plane endpoint")
	}
	return setup, nil
}

func (s *kubeadmSetup) read(file string) error {
	reader := yaml.NewYAMLReader(bufio.NewReader(strings.NewReader(file)))
	for {
		text, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		var doc kubeadmDocument
		if err := yaml.Unmarshal(text, &doc); err != nil {
			return err
		}
		switch doc.Kind {
		case "ClusterConfiguration":
			s.role, s.endpoint = initControlPlane, doc.ControlPlaneEndpoint
			s.addons = doc.addons
			s.clusterConfiguration = string(bytes.TrimPrefix(text, []byte("---\n")))
		case "InitConfiguration":
			s.taints = doc.NodeRegistration.Taints
		case "JoinConfiguration":
			s.endpoint, s.token = doc.Discovery.BootstrapToken.APIServerEndpoint, doc.Discovery.BootstrapToken.Token
			s.taints = doc.NodeRegistration.Taints
			if doc.ControlPlane != nil {
				s.role = joinControlPlane
			}
		}
	}
}
