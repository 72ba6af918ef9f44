// Written by `agentguard install --opencode`. Before each spawn and each request, it runs
// `agentguard hook opencode`. Any edit makes it an ordinary plugin, which needs a signature.
import { spawnSync } from "node:child_process";

/**
 * @typedef {{ id: string, providerID: string, api?: { id?: string } }} Model
 * @typedef {{ agent: string, model: Model, message?: { model?: { variant?: string } } }} Request
 */

/** @param {{ directory: string }} project */
export const Agentguard = async ({ directory }) => {
  /** @param {object} call */
  const ask = (call) =>
    spawnSync("agentguard", ["hook", "opencode"], {
      input: JSON.stringify({ ...call, cwd: directory }),
      encoding: "utf8",
      timeout: 30_000,
    });
  return {
    /** @type {(call: { tool: string }, given: { args: object }) => Promise<void>} */
    "tool.execute.before": async ({ tool }, { args }) => {
      if (tool !== "task") return;
      const { status, stderr, error } = ask({ event: "task", args });
      if (status !== 0) throw new Error(stderr || `agentguard cannot check this spawn: ${error}`);
    },
    /** @type {(request: Request, given: { options?: Record<string, unknown> }) => Promise<void>} */
    "chat.params": async ({ agent, model, message }, { options }) => {
      const { stdout } = ask({
        event: "request",
        agent,
        provider: model.providerID,
        model: model.id,
        sent: options?.model ?? model.api?.id,
        effort: options?.effort ?? options?.reasoningEffort,
        variant: message?.model?.variant,
      });
      // Only a verdict stops a request, so no failure can silence the main agent.
      if (stdout) throw new Error(JSON.parse(stdout).stop);
    },
  };
};
