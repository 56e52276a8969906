package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/carrier-gs/carrier/internal/gamelog"
	"github.com/carrier-gs/carrier/internal/lifecycle"
	"github.com/carrier-gs/carrier/pkg/apis/carrier/v1alpha1"
	"github.com/carrier-gs/carrier/pkg/util"
)

type logReader struct {
	*target

	follow, previous bool
	tail             int64
}

func logsCommand(t *target) *cobra.Command {
	l := logReader{target: t}
	cmd := &cobra.Command{
		Use:   "logs (GAMESERVER | squad/NAME)",
		Short: "Print the output of a game, or of every game of a Squad",
		Long: `Print the output of a game, or of every game of a Squad.

Standalone keeps the output of the last 200 games that ended. Kubernetes keeps a game's for as long
as its Pod exists, so follow the Squad with -f to catch a game that crashes and is replaced.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := parseOne(args, serverKind, squadKind, setKind)
			if err != nil {
				return err
			}
			if err := t.connect(); err != nil {
				return err
			}
			switch {
			case len(validation.IsDNS1123Label(t.namespace)) > 0:
				return fmt.Errorf("%q is not a namespace", t.namespace)
			case l.previous && t.dir != "":
				return errors.New("--previous is for Kubernetes: in standalone a server's log holds all its runs")
			case r.kind == serverKind:
				return l.copyOne(cmd.Context(), types.NamespacedName{Namespace: t.namespace, Name: r.name}, cmd.OutOrStdout(), cmd.ErrOrStderr())
			}
			group := &logGroup{logReader: l, owner: r, out: cmd.OutOrStdout(), errOut: cmd.ErrOrStderr()}
			if l.follow {
				return group.followAll(cmd.Context())
			}
			return group.copyAll(cmd.Context())
		},
	}
	cmd.Flags().BoolVarP(&l.follow, "follow", "f", false, "go on until the game ends; with a Squad, follow its new servers too")
	cmd.Flags().BoolVarP(&l.previous, "previous", "p", false, "on Kubernetes, print the run before the last restart")
	cmd.Flags().Int64Var(&l.tail, "tail", -1, "print only this many of the last lines")
	return cmd
}

// mayHaveLog means that the game has been started, whatever came of it.
func mayHaveLog(gs *v1alpha1.GameServer) bool {
	return gs.Status.StartTime != nil || gs.Status.Restarts > 0 || lifecycle.HasBeenReady(gs) || lifecycle.Stopped(gs)
}

func (l logReader) copyOne(ctx context.Context, server types.NamespacedName, out, errOut io.Writer) error {
	var gs v1alpha1.GameServer
	told := false
	// A log can outlive its server, so one that has gone is no error yet.
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		if !l.follow {
			return true, nil
		}
		if err := l.client.Get(ctx, server, &gs); err != nil || mayHaveLog(&gs) {
			return true, client.IgnoreNotFound(err)
		}
		if !told {
			fmt.Fprintf(errOut, "Waiting for %s to start: %s\n", server.Name, cell(lifecycle.WhyNotReady(&gs)))
			told = true
		}
		return false, nil
	})
	if err != nil {
		return err
	}
	return l.copy(ctx, server, out, func() bool {
		err := l.client.Get(ctx, server, &gs)
		return !apierrors.IsNotFound(err) && !lifecycle.Stopped(&gs)
	})
}

// copy asks running only in standalone. On Kubernetes the stream ends with the game.
func (l logReader) copy(ctx context.Context, server types.NamespacedName, out io.Writer, running func() bool) error {
	if l.dir != "" {
		if !l.follow {
			running = nil
		}
		return gamelog.Copy(ctx, out, l.dir, server, l.tail, running)
	}
	pods, err := corev1client.NewForConfig(l.config)
	if err != nil {
		return err
	}
	options := &corev1.PodLogOptions{Container: util.GameServerContainerName, Follow: l.follow, Previous: l.previous}
	if l.tail >= 0 {
		options.TailLines = &l.tail
	}
	stream, err := pods.Pods(server.Namespace).GetLogs(server.Name, options).Stream(ctx)
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("%s has no Pod, and a log goes with its Pod: `carrier logs -f squad/NAME` catches the next game that crashes", server)
	} else if err != nil {
		return err
	}
	defer stream.Close()
	_, err = io.Copy(out, stream)
	return err
}
