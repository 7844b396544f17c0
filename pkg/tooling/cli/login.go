package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/pkg/admin"
	"github.com/weir/weir/pkg/core/identity"
)

func newLoginCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use: "login NAME", Short: "Print a one-time sign-in link and code for a user",
		Long: "Prints a link that signs the user in once: to the console, to consent to a client, " +
			"or to approve a task.\nWhere a page already asks them to sign in, they can type the code there.",
		Example: "  weir login alice",
	}
	return e.operate(cmd, listUsers, func(ctx context.Context, o operator) error {
		expires := o.Now().Add(identity.LoginCodeLifetime).UTC()
		code, err := o.LoginCode(ctx, o.args[0], "")
		if err != nil {
			return err
		}
		link := admin.SignInLink(o.siteURL, code)
		return e.report(struct {
			URL     string    `json:"url"`
			Code    string    `json:"code"`
			Expires time.Time `json:"expires"`
		}{link, code, expires}, "Link: "+link, "Code: "+code,
			fmt.Sprintf("Either signs %s in once, within %.0f minutes.", o.args[0], identity.LoginCodeLifetime.Minutes()))
	})
}
