package com.example.billing;

import dev.singleinstance.WithLock;
import java.util.concurrent.Callable;
import org.springframework.stereotype.Service;

/** The way to an API that allows each customer three calls at once, however many instances that customer has. */
@Service
class TaxService {

    @WithLock(name = "tax-api", permits = 3, maxWait = "30s")
    public <T> T call(Callable<T> request) throws Exception {
        return request.call();
    }
}
