package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/carrier-gs/carrier/internal/gamelog"
	"github.com/carrier-gs/carrier/internal/lifecycle"
	"github.com/carrier-gs/carrier/pkg/apis/carrier/v1alpha1"
	"github.com/carrier-gs/carrier/pkg/util"
)

type logReader struct {
	*target

	follow bool
	tail   int64
}

func logsCommand(t *target) *cobra.Command {
	l := logReader{target: t}
	cmd := &cobra.Command{
		Use:   "logs (GAMESERVER | squad/NAME)",
		Short: "Print the output of a game, or of every game of a Squad",
		Long:  "Print the output of a game, or of every game of a Squad. Standalone also keeps that of the last 200 games that ended.",
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := parseOne(args, serverKind, squadKind, setKind)
			if err != nil {
				return err
			}
			if err := t.connect(); err != nil {
				return err
			}
			if len(validation.IsDNS1123Label(t.namespace)) > 0 {
				return fmt.Errorf("%q is not a namespace", t.namespace)
			}
			key := types.NamespacedName{Namespace: t.namespace, Name: r.name}
			if r.kind == serverKind {
				return l.copy(cmd.Context(), key, cmd.OutOrStdout())
			}
			return l.copyAll(cmd.Context(), r.kind, key, cmd.OutOrStdout())
		},
	}
	cmd.Flags().BoolVarP(&l.follow, "follow", "f", false, "go on until the game ends")
	cmd.Flags().Int64Var(&l.tail, "tail", -1, "print only this many of the last lines")
	return cmd
}

func (l logReader) copy(ctx context.Context, server types.NamespacedName, out io.Writer) error {
	if l.dir != "" {
		var running func() bool
		if l.follow {
			running = func() bool {
				var gs v1alpha1.GameServer
				err := l.client.Get(ctx, server, &gs)
				return !apierrors.IsNotFound(err) && !lifecycle.Stopped(&gs)
			}
		}
		return gamelog.Copy(ctx, out, l.dir, server, l.tail, running)
	}
	pods, err := corev1client.NewForConfig(l.config)
	if err != nil {
		return err
	}
	options := &corev1.PodLogOptions{Container: util.GameServerContainerName, Follow: l.follow}
	if l.tail >= 0 {
		options.TailLines = &l.tail
	}
	stream, err := pods.Pods(server.Namespace).GetLogs(server.Name, options).Stream(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	_, err = io.Copy(out, stream)
	return err
}

// copyAll marks each line with its server.
func (l logReader) copyAll(ctx context.Context, k *kind, owner types.NamespacedName, out io.Writer) error {
	servers, err := l.serversOf(ctx, k.name, owner)
	if err != nil {
		return err
	}
	if len(servers) == 0 {
		return fmt.Errorf("the %s %s has no servers: `carrier get %s -o wide` may say why", k.name, owner.Name, k.plural())
	}
	var group errgroup.Group
	if !l.follow {
		group.SetLimit(1)
	}
	var writing sync.Mutex
	for _, gs := range servers {
		group.Go(func() error {
			reader, writer := io.Pipe()
			defer reader.Close()
			go func() { writer.CloseWithError(l.copy(ctx, client.ObjectKeyFromObject(gs), writer)) }()
			for lines := bufio.NewReaderSize(reader, 64<<10); ; {
				line, _, err := lines.ReadLine()
				if errors.Is(err, io.EOF) {
					return nil
				} else if err != nil {
					return err
				}
				writing.Lock()
				fmt.Fprintf(out, "[%s] %s\n", gs.Name, line)
				writing.Unlock()
			}
		})
	}
	return group.Wait()
}
