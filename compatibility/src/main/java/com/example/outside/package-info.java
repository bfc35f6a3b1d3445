@NullMarked
package com.example.outside;

import org.jspecify.annotations.NullMarked;
