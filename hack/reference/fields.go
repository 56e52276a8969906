package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/carrier-gs/carrier/pkg/apis/carrier"
)

type schema = apiextensionsv1.JSONSchemaProps

// elsewhere gives the type of each field whose insides another page or section describes.
var elsewhere = map[string]string{
	"GameServer.spec.template":             "Pod template",
	"GameServer.status.addresses":          "list of `type`, `address`",
	"GameServerSet.spec.selector":          "label selector",
	"GameServerSet.spec.template.metadata": "object metadata",
	"GameServerSet.spec.template.spec":     "a [GameServer](#gameserver)'s `spec`",
	"Squad.spec.selector":                  "label selector",
	"Squad.spec.template.metadata":         "object metadata",
	"Squad.spec.template.spec":             "a [GameServer](#gameserver)'s `spec`",
}

func fieldsPage(dir string) (string, error) {
	var page strings.Builder
	page.WriteString("# Reference: fields\n\nEvery kind is in `" + carrier.GroupName + "/v1alpha1` and has a namespace. `kubectl explain` gives the same texts.\n")
	for _, plural := range []string{"squads", "gameserversets", "gameservers", "webhookconfigurations"} {
		text, err := os.ReadFile(filepath.Join(dir, carrier.GroupName+"_"+plural+".yaml"))
		if err != nil {
			return "", err
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(text, &crd); err != nil {
			return "", fmt.Errorf("the CRD of %s: %w", plural, err)
		}
		root := *crd.Spec.Versions[0].Schema.OpenAPIV3Schema
		for _, common := range []string{"apiVersion", "kind", "metadata"} {
			delete(root.Properties, common)
		}
		fmt.Fprintf(&page, "\n## %s\n\n%s Short names: `%s`.\n\n", crd.Spec.Names.Kind, root.Description, strings.Join(crd.Spec.Names.ShortNames, "`, `"))
		page.WriteString(row("Field", "Type", "Meaning", "Default and rules") + row("---", "---", "---", "---"))
		if err := writeFields(&page, crd.Spec.Names.Kind, "", root); err != nil {
			return "", err
		}
	}
	return page.String(), nil
}

func writeFields(page *strings.Builder, kind, prefix string, parent schema) error {
	for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
		field, path := parent.Properties[name], prefix+name
		if field.Description == "" {
			return fmt.Errorf("%s.%s has no comment in pkg/apis", kind, path)
		}
		inner, suffix, typeName := field, "", typeOf(field)
		rules := rulesOf(field, slices.Contains(parent.Required, name))
		switch {
		case field.Items != nil:
			inner, suffix = *field.Items.Schema, "[]"
		case field.AdditionalProperties != nil:
			inner, suffix = *field.AdditionalProperties.Schema, ".NAME"
		}
		if suffix != "" {
			typeName += " of " + typeOf(inner) + "s"
			rules = append(rules, rulesOf(inner, false)...)
		}
		if other, ok := elsewhere[kind+"."+path]; ok {
			typeName, inner = other, schema{}
		}
		page.WriteString(row(code(path), typeName, field.Description, strings.Join(rules, "; ")))
		if err := writeFields(page, kind, path+suffix+".", inner); err != nil {
			return err
		}
	}
	return nil
}

func typeOf(field schema) string {
	switch {
	case field.XIntOrString:
		return "number or percentage"
	case field.Format == "date-time":
		return "time"
	case field.Format == "byte":
		return "base64"
	case field.Type == "array":
		return "list"
	case field.AdditionalProperties != nil:
		return "map"
	default:
		return field.Type
	}
}

func rulesOf(field schema, required bool) (rules []string) {
	if field.Default != nil && field.Type != "object" {
		rules = append(rules, "default "+code(strings.Trim(string(field.Default.Raw), `"`)))
	}
	if required {
		rules = append(rules, "required")
	}
	rules = slices.Concat(rules,
		bound("at least %.0f", field.Minimum), bound("at most %.0f", field.Maximum), bound("at most %d characters", field.MaxLength),
		bound("at most %d items", field.MaxItems), bound("at most %d entries", field.MaxProperties))
	for _, rule := range field.XValidations {
		rules = append(rules, rule.Message)
	}
	return rules
}

func bound[N int64 | float64](format string, value *N) []string {
	if value == nil {
		return nil
	}
	return []string{fmt.Sprintf(format, *value)}
}
