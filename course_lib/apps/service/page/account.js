// Signing in with a token, and signing out.

import { $ } from "./dom.js";
import * as service from "./service.js";

const otherTabs = new BroadcastChannel("sign-out");

export const hasList = () => !$("browse").hidden;

export function askForToken() {
  $("unlock").hidden = false;
  $("sign-out").hidden = $("browse").hidden = true;
}

// Raises the service's refusal if it does not let us in.
export async function enter() {
  const { has_list } = await service.readSession();
  $("unlock").hidden = true;
  $("token").value = "";
  $("browse").hidden = !has_list;
  $("sign-out").hidden = !has_list && !service.hasToken();
}

export async function signIn() {
  service.setToken($("token").value.trim());
  try {
    await enter();
  } catch (error) {
    if (!(error instanceof service.Refusal) || error.status >= 500) throw error;
    service.setToken(null);
    throw new service.Refusal(error.status, "That token was not accepted. Check it, and try again.", true);
  }
}

// Empties this tab and the service's other tabs, and loads them again.
export async function signOut() {
  await service.endSession().catch(() => {}); // The token must go even while the service is away.
  otherTabs.postMessage(null);
  leave();
}

function leave() {
  service.setToken(null);
  addEventListener("pagehide", () => {
    sessionStorage.clear(); // Only now, when nothing can write to it again.
    sessionStorage.isSignedOut = true;
  });
  location.reload();
}

// Whether this page was loaded by signing out.
export function hasJustLeft() {
  const { isSignedOut } = sessionStorage;
  sessionStorage.removeItem("isSignedOut");
  return Boolean(isSignedOut);
}

otherTabs.onmessage = leave;
