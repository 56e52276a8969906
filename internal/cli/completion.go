package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"

	"github.com/carrier-gs/carrier/pkg/apis/carrier/v1alpha1"
)

// completionPatience keeps a cluster that does not answer from freezing the shell.
const completionPatience = 5 * time.Second

// addCompletions has the shell offer the names of objects that exist.
func addCompletions(root *cobra.Command, t *target) {
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		switch {
		case slices.Contains([]string{"get", "describe", "delete"}, cmd.Name()):
			cmd.ValidArgsFunction = t.completeRefs(nil, kinds...)
		case cmd.Name() == "scale":
			cmd.ValidArgsFunction = t.completeRefs(squadKind, squadKind, setKind)
		case cmd.Name() == "logs":
			cmd.ValidArgsFunction = t.completeRefs(serverKind, serverKind, squadKind, setKind)
		case strings.Contains(cmd.Use, "SQUAD"):
			cmd.ValidArgsFunction = t.completeRefs(squadKind, squadKind)
		case !cmd.HasSubCommands():
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(root)
	cobra.CheckErr(root.MarkPersistentFlagDirname("data-dir"))
	cobra.CheckErr(root.RegisterFlagCompletionFunc("namespace", offering(func(ctx context.Context, _ []string, _ string) (namespaces []string) {
		// Standalone has no Namespace objects, and one without a Squad is of little use.
		for _, squad := range t.existing(ctx, squadKind, true) {
			namespaces = append(namespaces, squad.Namespace)
		}
		return namespaces
	})))
	cobra.CheckErr(root.RegisterFlagCompletionFunc("context", offering(func(context.Context, []string, string) []string {
		rules, err := (&target{kubeconfig: t.kubeconfig, context: "any"}).rules()
		if err != nil {
			return nil
		}
		config, err := rules.Load()
		if err != nil {
			return nil
		}
		return slices.Collect(maps.Keys(config.Contexts))
	})))
}

// offering narrows the candidates to those that go on from what has been typed.
func offering(candidates func(ctx context.Context, args []string, typed string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionPatience)
		defer cancel()
		words := slices.DeleteFunc(candidates(ctx, args, typed), func(word string) bool {
			return !strings.HasPrefix(word, typed) || slices.Contains(args, word)
		})
		slices.Sort(words)
		return slices.Compact(words), cobra.ShellCompDirectiveNoFileComp
	}
}

// completeRefs follows parseRefs. A command that has a usual kind takes one object.
func (t *target) completeRefs(usual *kind, allowed ...*kind) cobra.CompletionFunc {
	return offering(func(ctx context.Context, args []string, typed string) (words []string) {
		kindWord, _, slashed := strings.Cut(typed, "/")
		prefix := ""
		switch {
		case usual != nil && (len(args) > 1 || len(args) == 1 && slashed):
			return nil
		case slashed:
			prefix = kindWord + "/"
		case len(args) > 0:
			kindWord = args[0]
		case usual != nil:
			kindWord = usual.name
		default:
			for _, k := range allowed {
				words = append(words, k.plural())
			}
			return words
		}
		if k, err := findKind(kindWord); err == nil && slices.Contains(allowed, k) {
			for _, object := range t.existing(ctx, k, false) {
				words = append(words, prefix+object.Name)
			}
		}
		return words
	})
}

// existing gives nothing on an error: a shell has nowhere to show one.
func (t *target) existing(ctx context.Context, k *kind, everywhere bool) []metav1.PartialObjectMetadata {
	if t.connect() != nil {
		return nil
	}
	api, err := metadata.NewForConfig(t.config)
	if err != nil {
		return nil
	}
	namespace := t.namespace
	if everywhere {
		namespace = metav1.NamespaceAll
	}
	list, err := api.Resource(v1alpha1.SchemeGroupVersion.WithResource(k.plural())).Namespace(namespace).List(ctx, metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		return nil
	}
	return list.Items
}
