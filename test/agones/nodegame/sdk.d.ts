// The package declares its Beta class, but not the property that holds it.
import type Beta from "@google-cloud/agones-sdk/src/beta";

declare module "@google-cloud/agones-sdk/src/agonesSDK" {
  interface AgonesSDK {
    beta: Beta;
  }
}
